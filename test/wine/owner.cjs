// Wine reports a port's owner only after that process has set an option on the socket.

const net = require('node:net');

net.Server.prototype.emit = new Proxy(net.Server.prototype.emit, {
  apply(emit, server, args) {
    if (args[0] === 'listening') server._handle.setNoDelay?.(true);
    return Reflect.apply(emit, server, args);
  },
});
