package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"shorturl/app/internal/fault"
)

// A key may come at the end of a body, so anyone can make the server hold one. Bodies over smallBody take turns.
const (
	smallBody   = 16 << 10
	maxBody     = 1 << 20
	largeBodies = 16 // at once, up to maxBody each
	hugeBodies  = 2  // at once, beyond it; one for strangers
	turnWait    = 5 * time.Second
)

// lane has the turns for large and huge bodies.
type lane struct{ large, huge chan struct{} }

func newLane(huge int) lane {
	return lane{make(chan struct{}, largeBodies), make(chan struct{}, huge)}
}

// laneOf keeps callers whose header has a valid key apart, so that strangers who stall cannot hold them up.
func (h *Handler) laneOf(r *http.Request) lane {
	if key := BearerKey(r); key != "" && (r.ContentLength < 0 || r.ContentLength > smallBody) {
		if _, err := h.api.accounts.KeyActor(r.Context(), key); err == nil {
			return h.known
		}
	}
	return h.strangers
}

// readBody takes a turn each time the body outgrows a size. The caller releases them, also after an error.
func (h *Handler) readBody(w http.ResponseWriter, r *http.Request, limit int64) (_ []byte, release func(), err error) {
	var held []chan struct{}
	release = func() {
		for _, turns := range held {
			<-turns
		}
	}
	tooLarge := func() error {
		return fault.New(fault.TooLarge, "The body is over this call's limit of %d MiB.", limit>>20)
	}
	if r.ContentLength > limit {
		return nil, release, tooLarge()
	}
	var body bytes.Buffer
	reader, lane := http.MaxBytesReader(w, r.Body, limit), h.laneOf(r)
	for _, stage := range []struct {
		turns chan struct{}
		upTo  int64
	}{{nil, smallBody}, {lane.large, maxBody}, {lane.huge, limit}} {
		if stage.turns != nil {
			if err := takeTurn(r.Context(), stage.turns); err != nil {
				return nil, release, err
			}
			held = append(held, stage.turns)
		}
		body.Grow(int(max(0, min(r.ContentLength, stage.upTo)-int64(body.Len()))) + bytes.MinRead)
		if _, err = io.CopyN(&body, reader, stage.upTo+1-int64(body.Len())); err != nil {
			break
		}
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, release, tooLarge()
	}
	if !errors.Is(err, io.EOF) {
		return nil, release, fault.New(fault.InvalidRequest, "The body did not arrive whole, or not in time.")
	}
	return body.Bytes(), release, nil
}

func takeTurn(ctx context.Context, turns chan struct{}) error {
	select {
	case turns <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(turnWait):
		return fault.Limited(time.Second, "large requests at once")
	}
}
