interface State {
  /** For each scrolled list: the position in its content of the last pressed control, or of the viewport. */
  listPositions?: WeakMap<object, number>;
  /** The id of the host that was last pressed or typed in. */
  lastControlId?: number;
  subscriptions?: { remove(): void }[];
}
