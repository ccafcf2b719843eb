// The parts of Metro's internals that the preload uses.

import type { IncomingMessage, ServerResponse } from 'node:http';

export interface Module {
  path: string;
  unstable_transformResultKey?: string;
  output: { type: string; data: { code: string; map?: unknown } }[];
  dependencies: Map<
    string,
    { absolutePath: string; data: { data: { contextParams?: ContextParams; asyncType?: string | null } } }
  >;
}

interface ContextParams {
  recursive: boolean;
  filter: { pattern: string; flags: string };
}

export interface Graph {
  entryPoints: Set<string>;
  dependencies: Map<string, Module>;
  transformOptions: {
    platform?: string;
    dev: boolean;
    minify?: boolean;
    customTransformOptions?: { environment?: string };
  };
}

export interface Delta {
  added: Map<string, Module>;
  modified: Map<string, Module>;
  deleted: Set<string>;
  reset: boolean;
}

export interface Revision {
  id: string;
  graphId: string;
  graph: Graph;
}

export interface Bundler {
  getRevision(id: string): Promise<Revision> | undefined;
  getRevisionByGraphId(graphId: string): Promise<Revision> | undefined;
  updateGraph(revision: Revision, reset: boolean): Promise<{ revision: Revision; delta: Delta }>;
}

export interface Transformer {
  _cache?: { set(key: Buffer, value: unknown): Promise<void> };
  transformFile(file: string, options: Graph['transformOptions'], virtualSource?: Buffer): Promise<Module>;
}

export interface BuildError extends Error {
  type?: string;
  filename?: string;
  originModulePath?: string;
  lineNumber?: number;
}

/** Each field is present only in some types of event. */
export interface ReporterEvent {
  type: string;
  buildID: string;
  error: BuildError;
  bundleDetails: Graph['transformOptions'] & { entryFile: string; bundleType: string };
}

export interface Config {
  projectRoot: string;
  reporter: { update(event: ReporterEvent): void };
  resolver: { sourceExts: string[]; assetExts: string[]; blockList?: RegExp | RegExp[] };
  server: { rewriteRequestUrl(url: string): string };
  watcher: { additionalExts: string[] };
}

export interface BuildContext {
  req: IncomingMessage;
  mres: Pick<ServerResponse, 'setHeader'>;
  buildNumber: number;
  graphId: string;
  graphOptions: { shallow: boolean; lazy: boolean };
  transformOptions: Graph['transformOptions'];
}

export interface Server {
  _config: Config;
  getBundler(): Bundler;
  _createRequestProcessor(handlers: { build(context: BuildContext): Promise<unknown> }): unknown;
  _processRequest(request: IncomingMessage, response: ServerResponse, next: unknown): Promise<void>;
}
