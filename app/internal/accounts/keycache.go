package accounts

import (
	"sync"
	"time"
)

// keyCacheLife is how late a revocation on another node can take effect here.
const keyCacheLife = time.Second

// keyCache spares the store two reads on each call. It is emptied whole, which starts a new round.
type keyCache struct {
	mu      sync.Mutex
	actors  map[string]Actor
	started time.Time
	round   uint64
}

func (c *keyCache) get(hash string, now time.Time) (actor Actor, found bool, round uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.actors == nil || now.Sub(c.started).Abs() >= keyCacheLife {
		c.actors, c.started = map[string]Actor{}, now
		c.round++
	}
	actor, found = c.actors[hash]
	return actor, found, c.round
}

// put drops what was read in an earlier round, since it may have been revoked meanwhile.
func (c *keyCache) put(hash string, actor Actor, round uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.actors != nil && round == c.round {
		c.actors[hash] = actor
	}
}

func (c *keyCache) forget() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.actors = nil
}
