package bolt

import "sync"

// standingSnapshot keeps a snapshot open from one commit to the next. Beginning one and opening its buckets would
// cost a redirect half as much again as its look-ups.
type standingSnapshot struct {
	file *dataFile
	mu   sync.Mutex
	open *txn
}

// view is dataFile.view for a short fn. It never waits: while the snapshot is in use or suspended, fn gets its own.
func (s *standingSnapshot) view(fn func(*txn) error) error {
	if !s.mu.TryLock() {
		return s.file.view(fn)
	}
	defer s.mu.Unlock()
	sound := false
	err := guarded(func() (err error) {
		if s.open == nil {
			if s.open, err = s.file.begin(false); err != nil {
				return err
			}
		}
		err = s.open.result(fn(s.open))
		sound = s.open.err == nil
		return err
	})
	if !sound { // its error would stick to the next reader
		s.end()
	}
	return s.file.named(err)
}

// suspend must come before a write begins, a commit and a close. The snapshot would miss a commit, and block a remap.
func (s *standingSnapshot) suspend() {
	s.mu.Lock()
	s.end()
}

func (s *standingSnapshot) resume() { s.mu.Unlock() }

func (s *standingSnapshot) end() {
	if s.open != nil {
		s.open.rollback()
		s.open = nil
	}
}
