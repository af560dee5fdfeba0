package bolt

import (
	"shorturl/kv"
)

func encodeLink(link *kv.Link) []byte {
	e := make(encoder, 0, 64+len(link.URL)+len(link.Title))
	e.string(link.Code)
	e.int(link.TenantID)
	e.flags(link.Alias, link.Reusable, link.Shared)
	e.string(link.CreatedBy)
	e.time(link.CreatedAt)
	e.int(link.Revisions)
	e.int(link.SpentVisits)
	e.settings(&link.Settings)
	return e
}

func (t *txn) decodeLink(id uint64, value []byte, link *kv.Link) {
	d := t.decode(value)
	link.ID, link.Code, link.TenantID = id, d.string(), d.int()
	d.flags(&link.Alias, &link.Reusable, &link.Shared)
	link.CreatedBy, link.CreatedAt, link.Revisions, link.SpentVisits = d.string(), d.time(), d.int(), d.int()
	d.settings(&link.Settings)
}

func (e *encoder) settings(s *kv.Settings) {
	e.string(s.URL)
	e.int(s.SiteID)
	e.time(s.ExpiresAt)
	e.string(s.Title)
	e.strings(s.Tags)
	e.flags(!s.Plain(), s.Preview, s.ForwardQuery)
	if s.Plain() {
		return
	}
	e.time(s.StartsAt)
	e.int(s.MaxVisits)
	e.string(s.PasswordHash)
	e.uint(uint64(len(s.Rules)))
	for _, rule := range s.Rules {
		e.string(rule.Device)
		e.string(rule.Language)
		e.string(rule.URL)
	}
	e.string(s.App.IOSURL)
	e.string(s.App.AndroidURL)
	e.string(s.App.AndroidPackage)
}

func (d *decoder) settings(s *kv.Settings) {
	*s = kv.Settings{URL: d.string(), SiteID: d.int(), ExpiresAt: d.time(), Title: d.string(), Tags: d.strings()}
	var controlled bool
	d.flags(&controlled, &s.Preview, &s.ForwardQuery)
	if !controlled {
		return
	}
	s.StartsAt, s.MaxVisits, s.PasswordHash = d.time(), d.int(), d.string()
	for range d.count() {
		s.Rules = append(s.Rules, kv.Rule{Device: d.string(), Language: d.string(), URL: d.string()})
	}
	s.App = kv.App{IOSURL: d.string(), AndroidURL: d.string(), AndroidPackage: d.string()}
}

// encodeTombstone starts with 0, where the record of a live code has its link's id.
func encodeTombstone(tombstone *kv.Tombstone) (e encoder) {
	e.uint(0)
	e.int(tombstone.TenantID)
	e.flags(tombstone.Alias)
	e.string(string(tombstone.URLHash))
	return e
}

func (t *txn) decodeTombstone(code string, value []byte) *kv.Tombstone {
	d := t.decode(value)
	d.uint()
	tombstone := &kv.Tombstone{Code: code, TenantID: d.int()}
	d.flags(&tombstone.Alias)
	tombstone.URLHash = []byte(d.string())
	return tombstone
}

func encodeRevision(revision *kv.Revision) (e encoder) {
	e.int(revision.Number)
	e.time(revision.Time)
	e.string(revision.Actor)
	e.strings(revision.Fields)
	e.settings(&revision.Before)
	e.settings(&revision.After)
	return e
}

func (t *txn) decodeRevision(value []byte) kv.Revision {
	d := t.decode(value)
	revision := kv.Revision{Number: d.int(), Time: d.time(), Actor: d.string(), Fields: d.strings()}
	d.settings(&revision.Before)
	d.settings(&revision.After)
	return revision
}

// commonNames are stored as their positions, in one byte with the dimension. They are part of the format.
var commonNames = [...]string{
	"", "Mobile", "Desktop", "Chrome", "Safari", "Android", "Windows", "iOS", "MacOS", "Edge", "Firefox", "Linux",
	kv.OtherName, "Tablet", "Samsung Browser", "Opera", "ChromeOS",
}

const (
	nameBits = 5
	// spelledOut in place of a position says that the name follows.
	spelledOut = 1<<nameBits - 1
)

func positionOf(name string) byte {
	for i := range commonNames {
		if commonNames[i] == name {
			return byte(i)
		}
	}
	return spelledOut
}

// day leaves out the date, which is in the key.
func (e *encoder) day(day *kv.Day) {
	e.int(day.People)
	e.int(day.Bots)
	for i := range day.Tallies {
		tally := &day.Tallies[i]
		position := positionOf(tally.Name)
		e.uint(uint64(tally.Dimension-1)<<nameBits | uint64(position))
		if position == spelledOut {
			e.string(tally.Name)
		}
		e.int(tally.Count)
	}
}

// decodeDay gives an empty day for no value. It reuses the memory of tallies.
func (t *txn) decodeDay(date kv.Date, value []byte, tallies []kv.Tally) kv.Day {
	day := kv.Day{Date: date, Tallies: tallies[:0]}
	if len(value) == 0 {
		return day
	}
	d := t.decode(value)
	day.People, day.Bots = d.int(), d.int()
	for d.more() {
		head := d.uint()
		tally := kv.Tally{Dimension: kv.Dimension(head>>nameBits) + 1}
		if position := head & spelledOut; position == spelledOut {
			tally.Name = d.string()
		} else {
			tally.Name = commonNames[position]
		}
		tally.Count = d.int()
		day.Tallies = append(day.Tallies, tally)
	}
	return day
}
