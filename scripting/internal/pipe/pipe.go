// Package pipe is the protocol between a pool and one worker process.
//
// The pool sends Setup and the worker answers Ready. From then on the pool
// sends a Job, and the worker sends any number of Lines and Requests and at most
// one Refusal, and then an Outcome. It waits for a Reply to each Request.
//
// A frame is a kind byte, a 32-bit length and the message's fields in order.
// It is not JSON because a visit may be waiting.
package pipe

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

const (
	headerSize = 5
	maxFrame   = 64 << 20
	bufferSize = 16 << 10
)

var errMalformed = errors.New("malformed message")

// Conn is one end of the conversation. It is not safe for concurrent use.
type Conn struct {
	r   *bufio.Reader
	w   io.Writer
	buf []byte
}

// New returns a Conn that receives from r and sends to w.
func New(r io.Reader, w io.Writer) *Conn {
	return &Conn{r: bufio.NewReaderSize(r, bufferSize), w: w, buf: make([]byte, bufferSize)}
}

// Send writes m with a single write.
func (c *Conn) Send(m Message) error {
	frame := c.buf[:headerSize]
	for _, field := range m.fields() {
		switch v := field.(type) {
		case *string:
			frame = append(binary.AppendVarint(frame, int64(len(*v))), *v...)
		case *int64:
			frame = binary.AppendVarint(frame, *v)
		case *bool:
			var n int64
			if *v {
				n = 1
			}
			frame = binary.AppendVarint(frame, n)
		}
	}
	frame[0] = byte(m.kind())
	binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-headerSize))
	_, err := c.w.Write(frame)
	return err
}

// Receive reads the next message. It returns io.EOF when the other end has gone.
func (c *Conn) Receive() (Message, error) {
	header := c.buf[:headerSize]
	if _, err := io.ReadFull(c.r, header); err != nil {
		return nil, err
	}
	m, size := newMessage(kind(header[0])), binary.BigEndian.Uint32(header[1:])
	if m == nil || size > maxFrame {
		return nil, errMalformed
	}
	body := c.buf
	if int(size) > len(body) {
		body = make([]byte, size)
	}
	if _, err := io.ReadFull(c.r, body[:size]); err != nil {
		return nil, err
	}
	return m, decode(body[:size], m.fields())
}

// Expect reads the next message, which must be an M.
func Expect[M Message](c *Conn) (M, error) {
	m, err := c.Receive()
	want, ok := m.(M)
	if err == nil && !ok {
		err = fmt.Errorf("got %T, want %T", m, want)
	}
	return want, err
}

func decode(body []byte, fields []any) error {
	for _, field := range fields {
		n, width := binary.Varint(body)
		if width <= 0 {
			return errMalformed
		}
		body = body[width:]
		switch v := field.(type) {
		case *string:
			if n < 0 || n > int64(len(body)) {
				return errMalformed
			}
			*v, body = string(body[:n]), body[n:]
		case *int64:
			*v = n
		case *bool:
			*v = n != 0
		}
	}
	if len(body) > 0 {
		return errMalformed
	}
	return nil
}
