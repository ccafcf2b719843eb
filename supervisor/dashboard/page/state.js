import { h, renderIfChanged, setChildren } from './dom.js';
import { buildLink, parseLocation } from './location.js';
import { createNetworkTab } from './network.js';
import { createPerformanceTab } from './performance.js';
import { createDiffsTab } from './reports.js';
import { createResultTab } from './result.js';
import { createFlowsTab, createSuiteTab } from './runs.js';

/** @type {Record<string, (context: TabContext) => Child>} */
const TABS = {
  Route: (context) => createResultTab(context, 'route'),
  Store: (context) =>
    createResultTab(context, 'state', { name: 'path', placeholder: 'A store or a path, as in redux.cart' }),
  Tree: (context) => createResultTab(context, 'tree', { name: 'find', placeholder: 'A component, testID or text' }),
  Network: createNetworkTab,
  Performance: createPerformanceTab,
  Flows: createFlowsTab,
  Suite: createSuiteTab,
  Diffs: createDiffsTab,
};

/** @param {string} project @param {AbortSignal} signal @returns {Pane} */
export function createStatePane(project, signal) {
  const tabs = h('nav', { ariaLabel: 'State' });
  const body = h('div', 'tab stack');
  let tabController = new AbortController();
  let renderedKey = '';

  return {
    element: h('section', { className: 'pane panel state', ariaLabel: 'State' }, h('div', 'bar line', tabs), body),
    update({ device }) {
      const names = Object.keys(TABS);
      const selectedTab = names.find((name) => name.toLowerCase() === parseLocation().query.get('tab')) ?? 'Route';
      renderIfChanged(tabs, null, () => names.map((name) => h('a', {}, name)));
      for (const [index, link] of tabs.querySelectorAll('a').entries()) {
        const name = names[index] ?? '';
        link.href = buildLink({ tab: name.toLowerCase() });
        link.ariaCurrent = name === selectedTab ? 'true' : null;
      }
      if (renderedKey === selectedTab + device) return;
      renderedKey = selectedTab + device;
      tabController.abort();
      tabController = new AbortController();
      setChildren(
        body,
        TABS[selectedTab]?.({ project, device, signal: AbortSignal.any([signal, tabController.signal]) }),
      );
    },
  };
}
