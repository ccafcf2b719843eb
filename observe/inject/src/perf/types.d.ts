/** A frame in which the app's requestAnimationFrame callbacks ran, and which follows another such frame. */
type AnimationFrame = { time: number; gapMs: number; workMs: number };

/** An app component together with the component that renders it. */
type RenderSite = { name: string; parent: string; origin: Origin };

/** The renders of one component in one commit with unchanged props, state and context. */
type UnnecessaryRenders = { time: number; site: RenderSite; count: number; ms: number };

/** The statistics of one component in a profile. */
type RenderStats = RenderSite & {
  /** Starts at 1, in order of first render. parentId is the ID of the nearest ancestor component, or 0. */
  id: number;
  parentId: number;
  renders: number;
  wasted: number;
  ms: number;
  reasons: Record<string, number>;
};

/** The names of the inputs that changed since a component's previous render. */
type Changes = { props: string[]; state: string[]; context: string[] };

/** One component's renders in a commit, with the changes of the first. A mount has none. */
type ComponentRender = { id: number; ms: number; changes?: Changes };

type Commit = { offsetMs: number; ms: number; renders: ComponentRender[] };

type ReactProfile = {
  startTime: number;
  commits: Commit[];
  renderCount: number;
  statsBySite: Map<RenderSite, RenderStats>;
};

/** Recent measurements, oldest first. Times are Date.now values. */
interface Vitals {
  frames: AnimationFrame[];
  /** Intervals in which the callbacks that exceeded one frame were requested from the same location. */
  slowIntervals?: { startTime: number; endTime: number; origin: Origin }[];
  heap: { time: number; bytes: number }[];
  unnecessaryRenders: UnnecessaryRenders[];
  profile?: ReactProfile;
  taskObserver?: { disconnect(): void };
}

interface State {
  vitals?: Vitals;
}
