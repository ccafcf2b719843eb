// The Go side of these types is input.go in package inject.

interface TouchRequest {
  /** The host that must receive the touch. */
  hostId: number;
  /** The host whose movement is measured, and its rectangle in the caller's snapshot. */
  anchorId: number;
  anchorRect: Rect;
  x: number;
  y: number;
  gesture: 'tap' | 'double-tap' | 'long-press' | 'swipe' | 'pinch';
  /** How long the anchor must be stationary. */
  restMs: number;
  /** The displacement, in points, that counts as stationary. If it is above 0, only native animations are awaited. */
  tolerance: number;
  /** The caller chose the point, so any view at that point may receive the touch. */
  acceptsAnyReceiver: boolean;
}

/** The state of one touch that rnws sends. */
interface TouchWatch {
  request: TouchRequest;
  host: Fiber;
  /** The control that is the host or contains it. */
  control?: Fiber;
  /** The host has pointerEvents none, so the touch goes to a view behind it. */
  isPassThrough: boolean;
  /** The touch is not complete until the control's press arrives. */
  expectsPress: boolean;
  expiresAt: number;
  touchCount: number;
  status: 'waiting' | 'touched' | 'released' | 'cancelled' | 'pressed' | 'stray';
  /** For a stray touch: whether the app's press handlers were prevented from running. */
  isIntercepted?: boolean;
  /** For a stray touch: only the click was stray, so the app has seen the touch. */
  hasStartedOnTarget?: boolean;
  /** For a stray touch: the ids of the hosts from the receiver to the root, and the receiver's type. */
  receiverIds?: number[];
  receiverType?: string;
  /** Native: the tag of the view on which the touch started. */
  nativeTag?: number;
  /** Web: the touch events. If the app cancels one, the browser sends no click. */
  touchEvents: { defaultPrevented: boolean }[];
}

interface State {
  touchWatch?: TouchWatch;
}
