package relay

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"shorturl/app/internal/links"
	"shorturl/app/internal/transfer"
	"shorturl/kv"
)

// Client is the command line's end: a transfer.Destination and a transfer.Loader.
type Client struct {
	// Post sends a request to the node.
	Post func(ctx context.Context, path string, body io.Reader) (*http.Response, error)
	// TenantID is 0 for the default.
	TenantID int64
}

// Add implements transfer.Destination.
func (c Client) Add(ctx context.Context, rows []links.Imported) ([]transfer.Outcome, error) {
	return ask[[]transfer.Outcome](ctx, c, "add", rows)
}

// Try implements transfer.Destination.
func (c Client) Try(ctx context.Context, rows []links.Imported) ([]transfer.Outcome, error) {
	return ask[[]transfer.Outcome](ctx, c, "try", rows)
}

// Room implements transfer.Destination.
func (c Client) Room(ctx context.Context, siteID int64) (links.Room, error) {
	return ask[links.Room](ctx, c, "room", siteID)
}

// Load implements transfer.Loader.
func (c Client) Load(ctx context.Context, source string, offset int64, records []kv.Record) (int, error) {
	return ask[int](ctx, c, "load", loadCall{source, offset, records})
}

// Check is kv.DumpStore.Check.
func (c Client) Check(ctx context.Context) (kv.CheckReport, error) {
	return ask[kv.CheckReport](ctx, c, "check", nil)
}

// WriteCSV writes the tenant's links. After an error, as after those of the next two, w may have a part.
func (c Client) WriteCSV(ctx context.Context, w io.Writer) error { return c.stream(ctx, "csv", nil, w) }

// WriteDump writes the JSON lines export.
func (c Client) WriteDump(ctx context.Context, w io.Writer) error {
	return c.stream(ctx, "jsonl", nil, w)
}

// WriteBackup writes a copy of the database that has passed a check.
func (c Client) WriteBackup(ctx context.Context, w io.Writer) error {
	return c.stream(ctx, "backup", nil, w)
}

func ask[Out any](ctx context.Context, c Client, name string, in any) (out Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	var reply bytes.Buffer
	if err := c.stream(ctx, name, body, &reply); err != nil {
		return out, err
	}
	err = json.Unmarshal(reply.Bytes(), &out)
	return out, err
}

func (c Client) stream(ctx context.Context, name string, body []byte, w io.Writer) error {
	response, err := c.Post(ctx, fmt.Sprintf("%s%s?tenant=%d", routePrefix, name, c.TenantID), bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the running server answered %s; restart it with this version of shorturl", response.Status)
	}
	if _, err := io.Copy(w, response.Body); errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the server stopped before it had finished")
	} else if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	return parseVerdict(response.Trailer.Get(verdictTrailer))
}
