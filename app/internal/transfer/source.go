// Package transfer moves links, and whole stores, in and out as files.
package transfer

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"unicode"
	"unicode/utf8"

	"shorturl/app/internal/dumpfile"
	"shorturl/app/internal/fault"
	"shorturl/app/internal/importfile"
	"shorturl/app/internal/links"
	"shorturl/app/internal/target"
	"shorturl/kv"
)

// Source is a file that has been checked from end to end, and can be imported.
type Source struct {
	file *importfile.File
	// For our own JSON lines export: what identifies it, and what it holds.
	seal        dumpfile.Seal
	links       int
	manyTenants bool
}

// Open reads all of src and writes nothing. It refuses a file with a *fault.Error, whose Field is
// the flag that would settle it, if one would.
func Open(ctx context.Context, src io.ReadSeeker, opts importfile.Options) (*Source, error) {
	file, err := importfile.Open(ctx, src, opts)
	if err != nil {
		return nil, asRefusal(err)
	}
	s := &Source{file: file}
	if !file.Dump {
		return s, nil
	}
	var tenant int64
	s.seal, err = s.records(func(_ int, record kv.Record) error {
		if record.Link != nil {
			s.manyTenants = s.manyTenants || (s.links > 0 && record.Link.TenantID != tenant)
			s.links, tenant = s.links+1, record.Link.TenantID
		}
		return ctx.Err()
	})
	return s, err
}

// WholeStore reports whether the file is a JSON lines export, which Load takes.
func (s *Source) WholeStore() bool { return s.file.Dump }

// ManyTenants reports whether the file is a JSON lines export with links of several tenants.
func (s *Source) ManyTenants() bool { return s.manyTenants }

func (s *Source) records(each func(line int, record kv.Record) error) (dumpfile.Seal, error) {
	text, err := s.file.Text()
	if err != nil {
		return dumpfile.Seal{}, err
	}
	seal, err := dumpfile.Read(text, each)
	return seal, asRefusal(err)
}

func asRefusal(err error) error {
	if refusal, ok := errors.AsType[*importfile.Error](err); ok {
		return &fault.Error{Code: fault.InvalidRequest, Field: refusal.Flag, Message: sentence(refusal.Message)}
	}
	if refusal, ok := errors.AsType[dumpfile.Error](err); ok {
		return &fault.Error{Code: fault.InvalidRequest, Message: sentence(refusal.Error())}
	}
	return err
}

func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:] + "."
}

// entry is a row with the links that it asks for: one for each of its codes, or none if it has a problem.
type entry struct {
	line      int
	cells     []string
	code, url string
	title     string
	problem   string
	links     []links.Imported
}

func (s *Source) rowCount() int {
	if s.file.Dump {
		return s.links
	}
	return s.file.Count
}

func (s *Source) entries(each func(entry) error) error {
	if s.file.Dump {
		_, err := s.records(func(line int, record kv.Record) error {
			if record.Link == nil {
				return nil
			}
			link := &record.Link.Link
			return each(entry{line: line, code: link.Code, url: link.URL, title: link.Title, links: []links.Imported{imported(link)}})
		})
		return err
	}
	for row, err := range s.file.Rows() {
		if err == nil {
			err = each(entryOf(&row))
		}
		if err != nil {
			return asRefusal(err)
		}
	}
	return nil
}

func entryOf(row *importfile.Row) entry {
	e := entry{line: row.Line, cells: row.Cells, url: row.URL, title: row.Title, problem: row.Problem}
	if len(row.Codes) > 0 {
		e.code = row.Codes[0]
	}
	link := kv.Link{
		Code: e.code, CreatedAt: row.Created, AccessCount: row.Visits, LastAccessedAt: row.Visited, SpentVisits: row.SpentVisits,
		Settings: kv.Settings{
			URL: target.WithScheme(row.URL), SiteID: row.Site, ExpiresAt: row.Expires, Title: row.Title, Tags: row.Tags,
			Controls: kv.Controls{StartsAt: row.Starts, MaxVisits: row.MaxVisits, Preview: row.Preview, ForwardQuery: row.ForwardQuery},
		},
	}
	switch {
	case e.problem != "":
	case row.Rules != "" && json.Unmarshal([]byte(row.Rules), &link.Rules) != nil:
		e.problem = "the Rules are not a JSON list of objects with Device, Language and Url"
	case row.App != "" && json.Unmarshal([]byte(row.App), &link.App) != nil:
		e.problem = "the App is not a JSON object with IosUrl, AndroidUrl and AndroidPackage"
	case row.Visits > links.MaxNumber:
		e.problem = "the visit count is too large"
	case e.code == "" && !link.Plain():
		// Such a link is never reused, so a second run could not tell that it is there already.
		e.problem = "a row with a start, a visit limit, a preview or routing needs a code; give it one"
	default:
		e.links = append(e.links, imported(&link))
		for i := 1; i < len(row.Codes); i++ {
			e.links = append(e.links, imported(&kv.Link{Code: row.Codes[i], Settings: link.Settings, CreatedAt: link.CreatedAt, SpentVisits: link.SpentVisits}))
		}
	}
	return e
}

func imported(link *kv.Link) links.Imported {
	fields := links.Fields{
		Alias: &link.Code, URL: &link.URL, SiteID: &link.SiteID, ExpiresAt: &link.ExpiresAt, Title: &link.Title, Tags: &link.Tags,
	}
	if !link.Plain() {
		fields.StartsAt, fields.MaxVisits, fields.Rules, fields.App = &link.StartsAt, &link.MaxVisits, &link.Rules, &link.App
		fields.Preview, fields.ForwardQuery = &link.Preview, &link.ForwardQuery
	}
	return links.Imported{
		Fields: fields, PasswordHash: link.PasswordHash, CreatedAt: link.CreatedAt,
		AccessCount: link.AccessCount, LastAccessedAt: link.LastAccessedAt, SpentVisits: link.SpentVisits,
	}
}
