// The parts of React's and Metro's internals that the script reads.

/**
 * A node of React's tree, in React 18 and 19. Each has an alternate; only a traversal from the root finds the current
 * one.
 */
interface Fiber {
  tag: number;
  key: string | null;
  /** A host's name, such as RCTView or div, or a component. */
  type: any;
  /** The type in the source, before React resolved memo or lazy. */
  elementType: any;
  stateNode: any;
  memoizedProps: any;
  /** A class component's state, or the head of a function component's hook list. */
  memoizedState: any;
  child: Fiber | null;
  sibling: Fiber | null;
  /** The parent or the parent's alternate. */
  return: Fiber | null;
  alternate: Fiber | null;
  /** The component whose render created this element. */
  _debugOwner?: Fiber | null;
  /** React 19: the stack at the element's creation. */
  _debugStack?: Error | string | null;
  /** React 18: the element's source position. */
  _debugSource?: { fileName: string; lineNumber: number; columnNumber?: number } | null;
  /** The contexts that it read, as a linked list. */
  dependencies?: { firstContext: any } | null;
}

/** Controls walkFibers: 'skip' omits the fiber's children, and 'stop' ends the traversal. Start fibers have depth 0. */
type FiberVisitor = (fiber: Fiber, depth: number) => 'skip' | 'stop' | undefined;

/** A rectangle in window coordinates, in whole density-independent points (CSS pixels on the web). */
type Rect = { x: number; y: number; width: number; height: number };

/** The attributes that identify a host. They never include a text field's value. */
type HostAttributes = { testID?: string; label?: string; role?: string; disabled?: true };

/** An element's source location: either a stack whose first app frame is the location, or the position itself. */
type Origin = { stack?: string; file?: string; line?: number; column?: number };

type PromiseState = 'resolved' | 'rejected' | 'pending';

interface State {
  /** Removes the navigator listener of a previous installation. */
  removeRouteListener?: () => void;
  /** The route that was last recorded. */
  lastRoute?: string;
  onClick?: (event: any) => void;
  /** By ID: the pending promises of press handlers, with the callback for their settlement. */
  trackedPromises?: Record<number, { promise: unknown; finish: (promiseState: PromiseState) => void }>;
}

/** An entry of Metro's registry. */
interface MetroModule {
  /** The file's path. */
  verboseName?: string;
  isInitialized: boolean;
  dependencyMap?: ArrayLike<number>;
  publicModule: { exports: any };
}
