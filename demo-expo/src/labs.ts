/**
 * A lab is a screen that demonstrates one kind of problem. Its route is app/labs/ID.tsx, and its link's testID is
 * lab-ID.
 */
export type Lab = { id: string; title: string };

// biome-ignore format: one line for each lab
export const labs: Lab[] = [
  { id: 'state', title: 'State' },
  { id: 'visual', title: 'Visual' },
  { id: 'network', title: 'Network' },
  { id: 'errors', title: 'Errors' },
  { id: 'performance', title: 'Performance' },
  { id: 'render', title: 'Render' },
  { id: 'animation', title: 'Animation' },
];
