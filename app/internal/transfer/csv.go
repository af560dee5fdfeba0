package transfer

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"shorturl/app/internal/accounts"
	"shorturl/app/internal/importfile"
	"shorturl/app/internal/links"
	"shorturl/kv"
)

// newSheet starts a CSV file as Excel needs it: without the mark, it would not read UTF-8.
// Nothing reaches w until a buffer is full or flushed, and a failed write shows in Error.
func newSheet(w io.Writer, header []string) *csv.Writer {
	buffered := bufio.NewWriterSize(w, 64<<10) // csv.NewWriter adopts it
	_, _ = buffered.WriteString("\ufeff")
	sheet := csv.NewWriter(buffered)
	sheet.UseCRLF = true
	_ = sheet.Write(header)
	return sheet
}

// WriteCSV writes the links of the actor's tenant, oldest first, and returns how many. A refusal comes
// before any byte.
func WriteCSV(ctx context.Context, service *links.Service, actor accounts.Actor, w io.Writer) (count int, err error) {
	sheet := newSheet(w, []string{
		"Code", "ShortUrl", "Url", "Title", "Tags", "SiteId", "CreatedBy", "CreatedTime", "ExpiresAt", "AccessCount", "LastAccessedTime",
		"StartsAt", "MaxVisits", "SpentVisits", "HasPassword", "Preview", "ForwardQuery", "Rules", "App", "TimeZone",
	})
	zone := service.Config.Server.TimeZone.Location
	err = service.Each(ctx, actor, func(link *kv.Link) error {
		count++
		spent := ""
		if link.MaxVisits > 0 {
			spent = strconv.FormatInt(link.SpentVisits, 10)
		}
		return sheet.Write([]string{
			importfile.GuardCode(link.Code), service.ShortURL(link.Code), link.URL, importfile.GuardCell(link.Title), tagsCell(link.Tags),
			numberCell(link.SiteID), importfile.GuardCell(link.CreatedBy), timeCell(link.CreatedAt, zone), timeCell(link.ExpiresAt, zone),
			strconv.FormatInt(link.Visits(), 10), timeCell(link.LastAccessedAt, zone),
			timeCell(link.StartsAt, zone), numberCell(link.MaxVisits), spent,
			flagCell(link.PasswordHash != ""), flagCell(link.Preview), flagCell(link.ForwardQuery),
			jsonCell(len(link.Rules) > 0, link.Rules), jsonCell(link.App != kv.App{}, link.App), zone.String(),
		})
	})
	if err != nil {
		return count, err
	}
	sheet.Flush()
	return count, sheet.Error()
}

func numberCell(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func flagCell(set bool) string {
	if set {
		return "TRUE"
	}
	return ""
}

func jsonCell(given bool, value any) string {
	if !given {
		return ""
	}
	text, _ := json.Marshal(value) // only strings are in it
	return string(text)
}

func tagsCell(tags []string) string {
	cell := strings.Join(tags, ", ")
	if strings.HasPrefix(cell, "[") { // it would be read as JSON, so it has to be JSON
		return jsonCell(true, tags)
	}
	return importfile.GuardCell(cell)
}

// timeCell has the form that spreadsheets take as a time. Only in the hour that the clocks show
// twice does it need an offset.
func timeCell(t time.Time, zone *time.Location) string {
	if t.IsZero() {
		return ""
	}
	cell := t.In(zone).Format(time.DateTime)
	if read, err := time.ParseInLocation(time.DateTime, cell, zone); err != nil || !read.Equal(t) {
		return t.In(zone).Format(time.RFC3339)
	}
	return cell
}

// output writes imported rows back with one more column, their short URL.
type output struct {
	sheet *csv.Writer
	width int // of the file's own table; 0 if it is none
}

func newOutput(w io.Writer, header []string) *output {
	width := len(header)
	if width == 0 {
		header = []string{"Code", "Url", "Title"}
	}
	added := "ShortUrl"
	if slices.ContainsFunc(header, func(name string) bool { return strings.EqualFold(strings.ReplaceAll(name, " ", ""), added) }) {
		added = "NewShortUrl"
	}
	return &output{sheet: newSheet(w, append(guarded(header), added)), width: width}
}

func (o *output) write(e *entry, outcomes []Outcome) {
	cells := []string{e.code, e.url, e.title}
	if o.width > 0 {
		cells = make([]string, o.width)
		copy(cells, e.cells)
	}
	shortURL := ""
	if i := slices.IndexFunc(outcomes, func(o Outcome) bool { return o.ShortURL != "" }); i >= 0 {
		shortURL = outcomes[i].ShortURL
	}
	_ = o.sheet.Write(append(guarded(cells), shortURL)) // flush has the error
}

func (o *output) flush() error {
	o.sheet.Flush()
	return o.sheet.Error()
}

// signedNumber, such as a phone number, can call nothing, and must reach a mail merge as it is.
var signedNumber = regexp.MustCompile(`^[+-][\d ().,-]*$`)

func guarded(cells []string) []string {
	safe := make([]string, len(cells), len(cells)+1)
	for i, cell := range cells {
		if safe[i] = importfile.GuardCell(cell); safe[i] != cell && signedNumber.MatchString(cell) {
			safe[i] = cell
		}
	}
	return safe
}
