package transfer

import (
	"bufio"
	"encoding/csv"
	"io"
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
