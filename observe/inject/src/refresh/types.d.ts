/** Metro's HMRClient. */
interface RefreshClient {
  _state: 'opening' | 'open' | 'closed';
  /** The update that was received while Fast Refresh was disabled. */
  _pendingUpdate?: RefreshUpdate | null;
  emit: AnyFunction;
  isEnabled(): boolean;
}

interface RefreshUpdate {
  added: { module: [id: number, code: string] }[];
  modified: { module: [id: number, code: string] }[];
  deleted: number[];
  isInitialUpdate?: boolean;
}

/** The snapshot IDs and module hashes that the preload's stamps record as the app's code runs. */
declare var __rnwsCode: { bundles: string[]; updates: Record<string, string | null> } | undefined;

interface MetroModule {
  hasError?: boolean;
}

interface State {
  refresh?: {
    client?: RefreshClient;
    /** When the client was found. */
    trackingStartTime?: number;
    /** The time by which the client had registered with Metro. */
    registrationTime?: number;
    /** When the latest round ended, if it contained no module. */
    emptyRoundTime?: number;
    roundCount: number;
    /** When the latest round started. */
    roundStartTime: number;
    /** When the latest successful round started. */
    successTime?: number;
    /** The build error of the latest round. */
    failure?: string;
    /** When the failed round started. */
    failureTime?: number;
    isBuilding?: boolean;
    /** The number of updates that React has not rendered yet. */
    renderingCount: number;
    isReloading?: boolean;
    /** By module ID: the latest round that contained the module. */
    updates: Record<number, { round: number; roundStartTime: number }>;
    /** The IDs of the modules that are no longer imported. They stay in the runtime. */
    deletedIds: Record<number, boolean>;
    /** The modules whose new code threw, with their restored exports. */
    failedModules: { module: MetroModule; exports: unknown }[];
  };
}
