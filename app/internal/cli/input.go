package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/term"

	"shorturl/app/internal/password"
)

// readPassword asks twice at a terminal, and otherwise takes the first line of standard input.
func (s *session) readPassword() (string, error) {
	terminal, isTerminal := terminalOf(s.Stdin)
	if !isTerminal {
		line, _ := bufio.NewReader(io.LimitReader(s.Stdin, 4*password.MaxLength)).ReadString('\n')
		if line = strings.TrimRight(line, "\r\n"); line == "" {
			return "", errors.New("standard input has no password")
		}
		return line, nil
	}
	var typed [2]string
	for i, prompt := range []string{"New password: ", "Once more: "} {
		fmt.Fprint(s.Stderr, prompt)
		text, err := term.ReadPassword(terminal)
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
