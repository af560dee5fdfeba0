package transfer

import (
	"context"
	"fmt"
	"hash/maphash"

	"shorturl/app/internal/links"
	"shorturl/kv"
)

// rehearsal stands in for Destination.Add in a dry run. The destination judges each row against
// what is stored; the rehearsal remembers what the earlier rows would have added, as hashes.
type rehearsal struct {
	to    Destination
	seed  maphash.Seed
	added map[uint64]uint32     // by code, or by site and URL: the behaviour of the link
	rooms map[int64]*links.Room // by site; 0 is the tenant
}

func newRehearsal(to Destination) *rehearsal {
	return &rehearsal{to: to, seed: maphash.MakeSeed(), added: map[uint64]uint32{}, rooms: map[int64]*links.Room{}}
}

func (r *rehearsal) add(ctx context.Context, rows []links.Imported) ([]Outcome, error) {
	outcomes, err := r.to.Try(ctx, rows)
	for i := 0; i < len(outcomes) && err == nil; i++ {
		if draft := outcomes[i].Draft; draft != nil {
			outcomes[i], err = r.addOne(ctx, codeOf(&rows[i]), draft)
		}
	}
	return outcomes, err
}

func (r *rehearsal) addOne(ctx context.Context, code string, draft *kv.Settings) (Outcome, error) {
	target := fmt.Sprint(draft.SiteID, " ", draft.URL)
	key := maphash.String(r.seed, code)
	if code == "" {
		key = maphash.String(r.seed, target)
	} else if !draft.Plain() {
		target += fmt.Sprint(draft.Controls)
	}
	behaviour := uint32(maphash.String(r.seed, target))
	if earlier, found := r.added[key]; found && earlier == behaviour {
		return Outcome{Existed: true}, nil
	} else if found {
		return Outcome{Refusal: about(code, codeInUse)}, nil
	}
	refusal, err := r.takeRoom(ctx, draft.SiteID)
	if refusal == "" {
		r.added[key] = behaviour
	}
	return Outcome{Refusal: refusal}, err
}

// takeRoom counts one more link against the caps, or returns the refusal of the first that is reached.
func (r *rehearsal) takeRoom(ctx context.Context, siteID int64) (string, error) {
	for _, id := range []int64{0, siteID} {
		if r.rooms[id] == nil {
			room, err := r.to.Room(ctx, id)
			if err != nil {
				return "", err
			}
			r.rooms[id] = &room
		}
		if room := r.rooms[id]; room.Refusal != "" && room.Left <= 0 {
			return room.Refusal, nil
		}
	}
	if r.rooms[0].Left--; siteID != 0 {
		r.rooms[siteID].Left--
	}
	return "", nil
}
