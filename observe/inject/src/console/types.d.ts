/** An exception that the script records, and that React Native may also log. */
interface ExpectedReport {
  thrown: unknown;
  isRejection: boolean;
  expiresAt: number;
}

interface State {
  /** Oldest first. */
  expectedReports?: Set<ExpectedReport>;
  /** The Promise constructors whose rejection hook is wrapped. */
  trackedPromiseClasses?: WeakSet<object>;
}
