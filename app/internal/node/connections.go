package node

import (
	"net"
	"net/http"
	"sync"
)

const (
	// maxConnections bounds the memory that slow clients can hold. Further ones wait to be accepted.
	maxConnections = 10_000
	// maxKeptAlive leaves room for newcomers: a browser keeps its connection open long after its one redirect.
	maxKeptAlive = maxConnections / 2
)

// limitedListener is netutil.LimitListener with a count. Its connections also keep CloseWrite, without which a client
// may never see the refusal of a request that was not read to its end.
type limitedListener struct {
	*net.TCPListener
	open     chan struct{}
	closed   chan struct{}
	stopWait func()
}

func limit(listener *net.TCPListener) *limitedListener {
	l := &limitedListener{TCPListener: listener, open: make(chan struct{}, maxConnections), closed: make(chan struct{})}
	l.stopWait = sync.OnceFunc(func() { close(l.closed) })
	return l
}

func (l *limitedListener) Accept() (net.Conn, error) {
	select {
	case l.open <- struct{}{}:
	case <-l.closed:
		return nil, net.ErrClosed
	}
	conn, err := l.AcceptTCP()
	if err != nil {
		<-l.open
		return nil, err
	}
	return &limitedConn{conn, sync.OnceFunc(func() { <-l.open })}, nil
}

func (l *limitedListener) Close() error {
	l.stopWait()
	return l.TCPListener.Close()
}

// shedIdle ends each connection with its reply while there are too many.
func (l *limitedListener) shedIdle(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if len(l.open) > maxKeptAlive {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}

type limitedConn struct {
	*net.TCPConn
	release func()
}

func (c *limitedConn) Close() error {
	defer c.release()
	return c.TCPConn.Close()
}
