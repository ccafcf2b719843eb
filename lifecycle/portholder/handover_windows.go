package portholder

import "net"

// listenForHandover opens the control socket on loopback, because Node on Windows cannot connect to a Unix socket.
func listenForHandover(string) (listener net.Listener, content offer, cleanUp func(), err error) {
	listener, err = net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, offer{}, nil, err
	}
	return listener, offer{ControlPort: listener.Addr().(*net.TCPAddr).Port}, func() {}, nil
}

// sendListener sends no socket, so Metro binds the port as soon as the Holder has closed it.
func sendListener(conn net.Conn, _ *net.TCPListener) error {
	_, err := conn.Write(handoverByte)
	return err
}
