// A fake app: fibers with React 18's shape on Paper, and the minimum of Metro and the DevTools hook.
var modules = new Map(), roots = {}, lastTag = 0;
__r.getModules = function () { return modules; };
function addModule(path, exports) {
  modules.set(modules.size, { verboseName: path, isInitialized: true, publicModule: { exports: exports } });
}
var __REACT_DEVTOOLS_GLOBAL_HOOK__ = {
  renderers: new Map([[1, {}], [2, {}]]),
  getFiberRoots: function (id) { return new Set([roots[id]]); },
  onCommitFiberRoot: function () {},
};

function createFiber(tag, type, props, children, extraFields) {
  var fiber = Object.assign({ tag: tag, type: type, elementType: type, key: null, memoizedProps: props, memoizedState: null }, extraFields);
  [].concat(children || []).forEach(function (child, index, siblings) {
    child.return = fiber;
    child.sibling = siblings[index + 1] || null;
    fiber.child = siblings[0];
  });
  return fiber;
}
function createComponent(type, props, children, extraFields) { return createFiber(0, type, props, children, extraFields); }
function createHost(type, props, children) {
  // Paper measures across the bridge.
  function measureInWindow(onMeasure) { setTimeout(function () { onMeasure(0, props.top || 10, 100, 40); }, 0); }
  return createFiber(5, type, props, children, { stateNode: { _nativeTag: ++lastTag, measureInWindow: measureInWindow } });
}
function createText(text) { return createHost('RCTText', {}, createFiber(6, null, text)); }
function mount(renderer, child) {
  // React detaches the fibers that it unmounts.
  if (roots[renderer] && roots[renderer].current.child) roots[renderer].current.child.return = null;
  roots[renderer] = { current: createFiber(3, null, null, child) };
  roots[renderer].current.stateNode = roots[renderer];
  __REACT_DEVTOOLS_GLOBAL_HOOK__.onCommitFiberRoot(renderer, roots[renderer]);
}

function callMethod(method, argument, onResult) {
  (function handleReply(json) {
    var reply = JSON.parse(json);
    if (reply.pending) return setTimeout(function () { handleReply(__rnws.poll(reply.pending)); }, 0);
    if (reply.thrown) return print(reply.thrown);
    onResult(reply.value);
  })(__rnws.call(method, argument));
}
function printResult(method, argument) { callMethod(method, argument, function (value) { print(JSON.stringify(value)); }); }

function Form() {}
function Save() {}
function Chart() {}
var View = { $$typeof: Symbol.for('react.forward_ref'), render: function View() {} };
var TextInput = { $$typeof: Symbol.for('react.forward_ref'), render: function () {}, displayName: 'TextInput' };
addModule('node_modules/react-native/View.js', { __esModule: true, View: View, TextInput: TextInput });
addModule('Form.js', { __esModule: true, default: Form, Chart: Chart, View: View });
// Save is not exported, so it is registered only with Fast Refresh.
var __ReactRefresh = { getFamilyByType: function (type) { return [Form, Save, View, TextInput].includes(type); } };

var save = createComponent(Save, { testID: 'save', icon: { $$typeof: Symbol.for('react.element'), type: View, props: {} } },
  createFiber(11, View, {}, createHost('RCTView', { testID: 'save', onClick: function () {} }, createText('Save now'))),
  { _debugSource: { fileName: '/app/Form.js', lineNumber: 7, columnNumber: 3 } });
var field = createFiber(11, TextInput, { testID: 'secret', value: 'hunter2' }, createHost('AndroidTextInput', { testID: 'secret', text: 'hunter2', top: 60 }));
var form = createComponent(Form, {}, [save, field], {
  memoizedState: { memoizedState: 'hunter2', queue: {}, next: { memoizedState: { current: { greeting: 'Hello hunter2!', before: 'hunter' } } } },
});
save._debugOwner = field._debugOwner = form;
mount(1, form);
// The hosts of another renderer are not native views.
mount(2, createComponent(Chart, {}, createFiber(5, 'skCircle', {}, null, { stateNode: {} })));
