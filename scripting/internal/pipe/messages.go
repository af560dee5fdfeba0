package pipe

import "time"

// Message is a pointer to one of this package's message types.
type Message interface {
	kind() kind
	fields() []any // each a *string, *int64 or *bool
}

type kind byte

const (
	kindSetup kind = iota + 1
	kindReady
	kindJob
	kindLine
	kindRequest
	kindReply
	kindRefusal
	kindOutcome
)

func newMessage(k kind) Message {
	switch k {
	case kindSetup:
		return new(Setup)
	case kindReady:
		return new(Ready)
	case kindJob:
		return new(Job)
	case kindLine:
		return new(Line)
	case kindRequest:
		return new(Request)
	case kindReply:
		return new(Reply)
	case kindRefusal:
		return new(Refusal)
	case kindOutcome:
		return new(Outcome)
	}
	return nil
}

// Setup holds what stays the same for a worker's life.
type Setup struct {
	Memory   int64 // bytes; 0 means no limit
	TimeZone string
}

func (*Setup) kind() kind      { return kindSetup }
func (m *Setup) fields() []any { return []any{&m.Memory, &m.TimeZone} }

// Ready says that the worker is confined and waits for jobs.
type Ready struct{}

func (*Ready) kind() kind    { return kindReady }
func (*Ready) fields() []any { return nil }

// Program names a compiled script in a worker. The timeout is part of the name
// because it is compiled into the script's regular expressions.
type Program struct {
	ID      int64
	Timeout time.Duration // 0 means no limit
}

// Job asks for one run of a script.
type Job struct {
	Program
	File, Source string // sent only the first time that a worker meets the Program
	CompileOnly  bool
	Unattended   bool // output goes to a log, so it is limited
	WatchModel   bool // send the model back

	TenantID, SiteID            int64
	LoginID, Controller, Action string
	Args, Body, Model           string // JSON, or empty

	Code, UserAgent, Language, Referrer, ClientAddress, Query string
}

func (*Job) kind() kind { return kindJob }
func (m *Job) fields() []any {
	return []any{
		&m.ID, (*int64)(&m.Timeout), &m.File, &m.Source, &m.CompileOnly, &m.Unattended, &m.WatchModel,
		&m.TenantID, &m.SiteID, &m.LoginID, &m.Controller, &m.Action, &m.Args, &m.Body, &m.Model,
		&m.Code, &m.UserAgent, &m.Language, &m.Referrer, &m.ClientAddress, &m.Query,
	}
}

// Line is a line of a script's output.
type Line struct {
	Level   int64 // a slog.Level
	Printed bool  // it came from console.log or console.info
	Text    string
}

func (*Line) kind() kind      { return kindLine }
func (m *Line) fields() []any { return []any{&m.Level, &m.Printed, &m.Text} }

// ActionHTTP is the action of a Request whose body is an HTTPRequest. Every
// other action is the host's.
const ActionHTTP = "http"

// Request asks the pool for something that a worker cannot do itself.
type Request struct {
	Action, Code string
	Body         string // JSON
}

func (*Request) kind() kind      { return kindRequest }
func (m *Request) fields() []any { return []any{&m.Action, &m.Code, &m.Body} }

// Reply answers a Request with a body or a refusal.
type Reply struct {
	Body               string // JSON
	ErrorCode, Message string
	TimeIsUp           bool // the job's time ran out while it waited
}

func (*Reply) kind() kind      { return kindReply }
func (m *Reply) fields() []any { return []any{&m.Body, &m.ErrorCode, &m.Message, &m.TimeIsUp} }

// HTTPRequest is what httpClient sends.
type HTTPRequest struct {
	Method, URL, Content, MediaType string
	Headers                         [][2]string
	TimeoutMillis                   int64
}

// HTTPResponse is what httpClient receives.
type HTTPResponse struct {
	StatusCode int
	Body       string
	Headers    map[string]string
	TimedOut   bool
}

// Refusal is a script's context.Error. It is sent at once, so that it stands even if the worker then dies.
type Refusal struct{ Text string }

func (*Refusal) kind() kind      { return kindRefusal }
func (m *Refusal) fields() []any { return []any{&m.Text} }

// Outcome ends a job.
type Outcome struct {
	Value, Model string // JSON, or empty
	Redirect     string

	Failure      string // empty if the script ran to its end
	Line, Column int64  // of the failure; 0 if unknown

	Spent bool // the worker has grown, and should be replaced
}

func (*Outcome) kind() kind { return kindOutcome }
func (m *Outcome) fields() []any {
	return []any{&m.Value, &m.Model, &m.Redirect, &m.Failure, &m.Line, &m.Column, &m.Spent}
}
