package relay

import (
	"errors"
	"fmt"
	"testing"

	"shorturl/app/internal/fault"
	"shorturl/kv"
)

func TestAnErrorKeepsItsWordsAndItsKind(t *testing.T) {
	for _, sent := range []error{
		nil, errors.New("営業\r\n"), fault.New(fault.Forbidden, "No."),
		kv.ErrNotEmpty, fmt.Errorf("a gap: %w", kv.ErrNotFound), fmt.Errorf("the code a %w", kv.ErrExists),
	} {
		got := parseVerdict(formatVerdict(sent))
		if fmt.Sprint(got) != fmt.Sprint(sent) || fault.Is(got, fault.Forbidden) != fault.Is(sent, fault.Forbidden) {
			t.Errorf("%v came back as %v", sent, got)
		}
		for _, kind := range loadErrors() {
			if errors.Is(got, kind) != errors.Is(sent, kind) {
				t.Errorf("%v came back as %#v", sent, got)
			}
		}
	}
	if parseVerdict("") == nil {
		t.Error("a reply with no verdict passed")
	}
}
