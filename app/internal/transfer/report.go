package transfer

import (
	"unicode"
	"unicode/utf8"

	"shorturl/app/internal/fault"
)

// Report says what an import did, or in a dry run would do. It counts links, of which a row may have two.
type Report struct {
	Format string
	// Notes say what was assumed or left out.
	Notes []string
	// Skipped links were there already.
	Imported, Skipped, Failures int
	// Failed holds the first 1,000 failures.
	Failed []Failure
}

// Failure is a row that was not imported.
type Failure struct {
	Line    int
	Message string
}

const maxFailed = 1000

func (s *Source) newReport() Report {
	report := Report{Format: s.file.Format}
	for _, note := range s.file.Notes {
		report.Notes = append(report.Notes, sentence(note))
	}
	return report
}

// sentence makes one of a message from importfile or dumpfile.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:] + "."
}

// about names the code that a message concerns, since one line of SQL or JSON may hold many.
func about(code, message string) string {
	if code == "" {
		return message
	}
	return "Code " + fault.Quote(code) + ": " + message
}
