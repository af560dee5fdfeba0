package transfer

import (
	"context"
	"errors"

	"shorturl/app/internal/fault"
	"shorturl/kv"
)

// Loader is the store that a whole export goes into: a kv.DumpStore, or a door to one in another process.
type Loader interface {
	Load(ctx context.Context, source string, offset int64, records []kv.Record) (int, error)
}

// Load brings in everything that a JSON lines export holds, as it is: no rule or cap applies. It goes
// on where an earlier Load of the same export stopped. Into any other store that is not empty, it
// fails with kv.ErrNotEmpty and changes nothing.
func (s *Source) Load(ctx context.Context, to Loader, opts Options) (Report, error) {
	report := s.newReport()
	report.Notes = append(report.Notes, "The export goes in whole, with its accounts, history, statistics and audit trail.")
	if opts.DryRun {
		return s.tryLoad(ctx, to, report)
	}
	var (
		batch  []kv.Record
		offset int64
		size   int
	)
	commit := func() error {
		loaded, err := to.Load(ctx, s.seal.SHA256, offset, batch)
		if errors.Is(err, kv.ErrExists) {
			return fault.New(fault.AliasTaken, "The store was used while this export was going in: %v, and is left as it is. Start again with an empty store.", err)
		} else if err != nil {
			return err
		}
		report.Skipped += linksIn(batch[:len(batch)-loaded])
		report.Imported += linksIn(batch[len(batch)-loaded:])
		if offset += int64(len(batch)); opts.Progress != nil {
			opts.Progress(int(offset), int(s.seal.Records))
		}
		batch, size = nil, 0
		return ctx.Err()
	}
	seal, err := s.records(func(_ int, record kv.Record) error {
		if batch, size = append(batch, record), size+sizeOf(record); len(batch) < batchLinks && size < batchBytes {
			return nil
		}
		return commit()
	})
	switch {
	case err != nil:
		return report, err
	case seal != s.seal:
		return report, fault.New(fault.InvalidRequest, "The file was replaced while it was being imported. Start again with an empty store.")
	}
	return report, commit()
}

// tryLoad asks how far an earlier load came, with loads of no records.
func (s *Source) tryLoad(ctx context.Context, to Loader, report Report) (Report, error) {
	switch _, err := to.Load(ctx, s.seal.SHA256, s.seal.Records, nil); {
	case err == nil:
		report.Skipped = s.links
		return report, nil
	case !errors.Is(err, kv.ErrNotFound):
		return Report{}, err
	}
	switch _, err := to.Load(ctx, s.seal.SHA256, 1, nil); {
	case err == nil:
		report.Notes = append(report.Notes, "An earlier import of it stopped early; the count includes the links that that one brought in.")
	case !errors.Is(err, kv.ErrNotFound):
		return Report{}, err
	}
	report.Imported = s.links
	return report, nil
}

func linksIn(records []kv.Record) (n int) {
	for _, record := range records {
		if record.Link != nil {
			n++
		}
	}
	return n
}

// sizeOf roughly measures the records that can be large.
func sizeOf(record kv.Record) int {
	const tallyBytes = 64
	switch {
	case record.Link != nil:
		size := len(record.Link.URL) * (1 + len(record.Link.Rules) + 2*len(record.Link.History))
		for _, day := range record.Link.Days {
			size += tallyBytes * (1 + len(day.Tallies))
		}
		return size
	case record.TenantDay != nil:
		return tallyBytes * len(record.TenantDay.Tallies)
	case record.Audit != nil:
		return len(record.Audit.URL)
	}
	return 0
}
