package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"

	"shorturl/app/internal/password"
)

// printJSON prints a value on one line.
func (s *session) printJSON(value any) error {
	encoder := json.NewEncoder(s.Stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// print prints result with --json, and else the rows, in aligned columns.
func (s *session) print(result any, rows ...row) error {
	if s.JSON {
		return s.printJSON(result)
	}
	table := tabwriter.NewWriter(s.Stdout, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = strings.Map(printable, fmt.Sprint(cell))
		}
		fmt.Fprintln(table, strings.TrimRight(strings.Join(texts, "\t"), "\t"))
	}
	return table.Flush()
}

// row is a line of output.
type row []any

// printable keeps what a server sends from steering the terminal.
func printable(r rune) rune {
	if unicode.IsControl(r) {
		return unicode.ReplacementChar
	}
	return r
}

// tableOf returns a header, and a row for each item.
func tableOf[T any](header row, items []T, cells func(T) row) []row {
	rows := []row{header}
	for _, item := range items {
		rows = append(rows, cells(item))
	}
	return rows
}

// orDash shows an unset value as "-".
func orDash[T comparable](value T) any {
	var unset T
	if value == unset {
		return "-"
	}
	return value
}

// tell makes a call that answers with a message, and prints that.
func tell(ctx context.Context, s *session, path string) error {
	reply, err := ask[struct{ Message string }](ctx, s, existingStore, path, body{})
	if err != nil {
		return err
	}
	return s.print(reply, row{reply.Message})
}

// readPassword asks twice at a terminal, and otherwise takes the first line of standard input.
func (s *session) readPassword() (string, error) {
	terminal, isFile := s.Stdin.(*os.File)
	if !isFile || !term.IsTerminal(int(terminal.Fd())) {
		line, _ := bufio.NewReader(io.LimitReader(s.Stdin, 4*password.MaxLength)).ReadString('\n')
		if line = strings.TrimRight(line, "\r\n"); line == "" {
			return "", errors.New("standard input has no password")
		}
		return line, nil
	}
	var typed [2]string
	for i, prompt := range []string{"New password: ", "Once more: "} {
		fmt.Fprint(s.Stderr, prompt)
		text, err := term.ReadPassword(int(terminal.Fd()))
		fmt.Fprintln(s.Stderr)
		if typed[i] = string(text); err != nil {
			return "", err
		}
	}
	if typed[0] != typed[1] || typed[0] == "" {
		return "", errors.New("the two passwords differ, or are empty; nothing was changed")
	}
	return typed[0], nil
}
