package scripts

import (
	"bytes"
	"context"
	"errors"
	"time"

	"shorturl/scripting"
)

const (
	// Files are compared by content, since a deployment may keep their times or swap a link to their folder.
	watchEvery = 500 * time.Millisecond
	// An editor empties a file before it writes it, and an empty guard would compile and let everything pass.
	settleTime = 100 * time.Millisecond
)

// compiled returns the last good version, and compiles the first if there is none yet.
func (sc *script) compiled(ctx context.Context, pool *scripting.Pool) (*scripting.Script, error) {
	if current := sc.current.Load(); current != nil {
		return current, nil
	}
	sc.loading.Lock()
	defer sc.loading.Unlock()
	text, err := ReadFile(sc.File, sc.shownPath)
	if err == nil {
		err = sc.compile(ctx, pool, text)
	}
	return sc.current.Load(), err
}

func (sc *script) compile(ctx context.Context, pool *scripting.Pool, text []byte) error {
	version, err := pool.Compile(ctx, sc.shownPath, text)
	if err == nil {
		sc.current.Store(version)
	}
	// Any other failure is the workers' and not the text's, which deserves another try.
	if _, faulty := errors.AsType[*scripting.Error](err); faulty || err == nil {
		sc.seen = text
	}
	return err
}

// Watch picks up edited files until ctx ends.
func (s *Set) Watch(ctx context.Context) {
	for len(s.all) > 0 && pause(ctx, watchEvery) {
		for _, sc := range s.all {
			sc.reload(ctx, s.pool)
		}
	}
}

func (sc *script) reload(ctx context.Context, pool *scripting.Pool) {
	sc.loading.Lock()
	defer sc.loading.Unlock()
	text, err := ReadFile(sc.File, sc.shownPath)
	switch {
	case err != nil:
		sc.seen = nil
	case sc.seen != nil && bytes.Equal(text, sc.seen), !sc.staysAs(ctx, text):
		return
	default:
		err = sc.compile(ctx, pool, text)
	}
	if ctx.Err() != nil {
		return
	}
	if news := sc.record.loaded(err); err == nil {
		sc.log.Info("reloaded a script")
	} else if news {
		sc.log.Error("an edited script cannot be loaded; its last good version goes on running", "error", err)
	}
}

func (sc *script) staysAs(ctx context.Context, text []byte) bool {
	if !pause(ctx, settleTime) {
		return false
	}
	again, err := ReadFile(sc.File, sc.shownPath)
	return err == nil && bytes.Equal(text, again)
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}
