package inject

import "testing"

// socketFixture fakes the parts of React Native's WebSocket that the script uses.
const socketFixture = networkFixture + `
var nativeModuleProxy = {SourceCode: {getConstants: function () { return {scriptURL: 'http://10.0.2.2:8081/index.bundle'}; }}};
function WebSocket(url) { this.url = url; this.readyState = 0; this._registerEvents(); }
WebSocket.prototype = Object.create({dispatchEvent: function () { return 'dispatched'; }});
WebSocket.prototype._registerEvents = WebSocket.prototype.send = WebSocket.prototype.close = function () {};
function connect(url, protocol) {
  var socket = new WebSocket(url);
  socket.readyState = 1;
  socket.protocol = protocol;
  socket.dispatchEvent({type: 'open'});
  return socket;
}
function getRecords(kind) { getMessages(); return sentEntries.filter(function (entry) { return entry[3] === kind; }).map(function (entry) { return entry[4]; }); }
`

func TestToolingSocketsAreNotRecorded(t *testing.T) {
	got := runWithScript(t, socketFixture+`var early = connect('ws://a.test/early');`+InstallExpression("load", 0)+";"+InstallExpression("load", 0)+`;
		['ws://localhost:8081/hot?platform=ios', 'http://10.0.2.2:8081/message', 'ws://localhost:8081', 'ws://localhost:8097',
			'ws://127.0.0.1:8081/expo-dev-plugins/broadcast', 'ws://localhost:8081/api/live', 'ws://localhost:3000/hot', 'wss://a.test'].forEach(function (url) { connect(url); });
		print(early.dispatchEvent({type: 'message', data: '\u00e9\ud83d\ude00'}), getRecords('frame').map(function (frame) { return frame.payload.bytes; }));
		getRecords('socket').forEach(function (socket) { if (socket.state === 'open') print(socket.url, socket.isPartial); });`)
	const expected = "dispatched 6\nws://localhost:8081/api/live false\nws://localhost:3000/hot false\nwss://a.test false\nws://a.test/early true"
	assertOutput(t, got, expected)
}

func TestSubscriptionFramesHaveOperationAndErrors(t *testing.T) {
	got := runWithScript(t, socketFixture+InstallExpression("load", 0)+`;
		var socket = connect('ws://a.test/graphql', 'graphql-transport-ws');
		socket.send(JSON.stringify({id: '1', type: 'subscribe', payload: {query: 'subscription Ticks { tick }', variables: {room: 'lobby'}}}));
		socket.dispatchEvent({type: 'message', data: JSON.stringify({id: '1', type: 'next', payload: {errors: [{message: 'late'}]}})});
		socket.dispatchEvent({type: 'message', data: JSON.stringify({id: '1', type: 'error', payload: [{message: 'lobby is closed'}]})});
		getRecords('frame').forEach(function (frame) { print(frame.operation.name, frame.operation.errors && frame.operation.errors[0].message, frame.payload.body); });`)
	const expected = "Ticks undefined undefined\nTicks late undefined\nTicks [input] is closed undefined"
	assertOutput(t, got, expected)
}
