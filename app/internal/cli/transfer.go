package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"shorturl/app/internal/transfer/relay"
	"shorturl/app/internal/wire"
	"shorturl/kv"
)

type transferCommands struct {
	Import importCommand `cmd:"" local:"" help:"Bring in links from another shortener, a spreadsheet, a list of URLs or an export."`
	Export exportCommand `cmd:"" local:"" help:"Write everything as JSON lines, or a tenant's links as CSV."`
}

type exportCommand struct {
	File   string  `arg:"" optional:"" default:"-" help:"Where to write. Default: standard output."`
	Format *string `enum:"jsonl,csv" placeholder:"jsonl|csv" help:"Default: csv for a file named *.csv, otherwise jsonl."`
}

func (c *exportCommand) Run(ctx context.Context, s *session) error {
	format, write := "jsonl", relay.Client.WriteDump
	if wire.Value(c.Format) == "csv" || c.Format == nil && strings.EqualFold(filepath.Ext(c.File), ".csv") {
		format, write = "csv", relay.Client.WriteCSV
	} else if s.TenantID != 0 {
		return usagef("JSON lines hold every tenant; --tenant goes with --format csv")
	}
	holder, err := s.relay(ctx, existingStore)
	if err != nil {
		return err
	}
	size, err := s.writeFile(c.File, func(w io.Writer) error { return write(holder, ctx, w) })
	if err != nil || c.File == standardStream {
		return err
	}
	what := "everything"
	if format == "csv" {
		what = fmt.Sprint("the links of tenant ", cmp.Or(s.TenantID, kv.DefaultTenantID))
	}
	return s.print(map[string]any{"File": c.File, "Format": format, "Bytes": size}, row{"Exported " + what + " to " + c.File + " (" + byteSize(size) + ")."})
}
