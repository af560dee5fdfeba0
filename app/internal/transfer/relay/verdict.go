package relay

import (
	"encoding/json"
	"errors"
	"strconv"

	"shorturl/app/internal/fault"
	"shorturl/kv"
)

// A reply is a stream that may fail at any point, so its verdict follows it in this trailer.
const verdictTrailer = "Shorturl-Verdict"

// verdict is how a call ended. It hides no cause, since the caller has the data folder anyway.
type verdict struct {
	Code    fault.Code `json:",omitzero"`
	Message string     `json:",omitzero"`
	// Is has the text of the one of loadErrors that the error wraps.
	Is string `json:",omitzero"`
}

// loadErrors are those of kv.DumpStore.Load, which its caller must be able to tell apart.
func loadErrors() []error { return []error{kv.ErrNotEmpty, kv.ErrNotFound, kv.ErrExists} }

func formatVerdict(err error) string {
	const maxMessage = 500 // a trailer must fit the client's buffer
	var v verdict
	if refusal, ok := errors.AsType[*fault.Error](err); ok && refusal.Cause == nil {
		v.Code, v.Message = refusal.Code, refusal.Message
	} else if err != nil {
		message := fault.From(err).Cause.Error()
		v.Message = message[:min(len(message), maxMessage)]
	}
	for _, known := range loadErrors() {
		if errors.Is(err, known) {
			v.Is = known.Error()
		}
	}
	text, _ := json.Marshal(v) // only strings are in it
	return strconv.QuoteToASCII(string(text))
}

// parseVerdict returns the error that formatVerdict was given.
func parseVerdict(trailer string) error {
	var v verdict
	if text, err := strconv.Unquote(trailer); err != nil || json.Unmarshal([]byte(text), &v) != nil {
		return errors.New("the server's answer has no end; its log has the cause")
	}
	for _, known := range loadErrors() {
		if v.Is == known.Error() {
			return loadError{v.Message, known}
		}
	}
	if v.Message == "" {
		return nil
	}
	return &fault.Error{Code: v.Code, Message: v.Message}
}

type loadError struct {
	message string
	is      error
}

func (e loadError) Error() string { return e.message }
func (e loadError) Unwrap() error { return e.is }
