package postgres

import (
	"encoding/binary"
	"fmt"
	"time"

	"shorturl/kv"
)

// Days and audit records are written at the rate of requests, so they are packed rather than JSON: a number is a
// varint, and a text is its length and its bytes.

// encodeDay packs People and Bots, then each tally's Dimension, Name and Count.
func encodeDay(day *kv.Day) []byte {
	data := make([]byte, 0, 16+16*len(day.Tallies))
	data = binary.AppendVarint(binary.AppendVarint(data, day.People), day.Bots)
	for _, tally := range day.Tallies {
		data = binary.AppendVarint(data, int64(tally.Dimension))
		data = binary.AppendVarint(appendText(data, tally.Name), tally.Count)
	}
	return data
}

func decodeDay(date kv.Date, data []byte) (kv.Day, error) {
	u := unpacker{data: data}
	day := kv.Day{Date: date, People: u.number(), Bots: u.number()}
	for len(u.data) > 0 {
		day.Tallies = append(day.Tallies, kv.Tally{Dimension: kv.Dimension(u.number()), Name: u.text(), Count: u.number()})
	}
	return day, u.err
}

// appendRedirect packs the audit record of a redirect.
func appendRedirect(data []byte, unix, tenantID, count int64, code string, address []byte) []byte {
	for _, n := range [...]int64{unix, tenantID, count} {
		data = binary.AppendVarint(data, n)
	}
	return appendText(appendText(data, code), address)
}

func decodeRedirects(data []byte) ([]kv.AuditRecord, error) {
	var records []kv.AuditRecord
	u := unpacker{data: data}
	for len(u.data) > 0 {
		records = append(records, u.redirect())
	}
	return records, u.err
}

// encodeAudit packs what any record has as a redirect's does, and then the rest.
func encodeAudit(r *kv.AuditRecord) []byte {
	data := appendRedirect(make([]byte, 0, 96+len(r.URL)), r.Time.Unix(), r.TenantID, r.Count, r.Code, []byte(r.Address))
	for _, text := range [...]string{string(r.Action), r.Actor, r.URL, r.Detail} {
		data = appendText(data, text)
	}
	return data
}

func decodeAudit(data []byte) ([]kv.AuditRecord, error) {
	u := unpacker{data: data}
	r := u.redirect()
	r.Action, r.Actor, r.URL, r.Detail = kv.Action(u.text()), u.text(), u.text(), u.text()
	return []kv.AuditRecord{r}, u.err
}

func appendText[T string | []byte](data []byte, text T) []byte {
	return append(binary.AppendVarint(data, int64(len(text))), text...)
}

// unpacker gives zero values, and has no data left, once it has failed.
type unpacker struct {
	data []byte
	err  error
}

func (u *unpacker) number() int64 {
	n, size := binary.Varint(u.data)
	if size <= 0 {
		u.fail()
		return 0
	}
	u.data = u.data[size:]
	return n
}

func (u *unpacker) text() string {
	size := u.number()
	if size < 0 || size > int64(len(u.data)) {
		u.fail()
		return ""
	}
	text := string(u.data[:size])
	u.data = u.data[size:]
	return text
}

func (u *unpacker) redirect() kv.AuditRecord {
	return kv.AuditRecord{
		Action: kv.ActionRedirect, Time: time.Unix(u.number(), 0).UTC(), TenantID: u.number(), Count: u.number(),
		Code: u.text(), Address: u.text(),
	}
}

func (u *unpacker) fail() {
	u.data, u.err = nil, fmt.Errorf("%w: a packed value is cut short", kv.ErrDamaged)
}
