package kv

import "time"

// Job is the state of one piece of work that outlasts a process, such as a scheduled one.
type Job struct {
	Name string
	// DoneUpTo is the time up to which every due run has been made.
	DoneUpTo time.Time `json:",omitzero"`
	// Owner runs the job until LeaseUntil, unless it renews the lease.
	Owner      string    `json:",omitzero"`
	LeaseUntil time.Time `json:",omitzero"`

	// FinishedAt, Count and Error describe the last run.
	FinishedAt time.Time `json:",omitzero"`
	Count      int64     `json:",omitzero"`
	Error      string    `json:",omitzero"`

	// Pending is what the job has yet to do, in a form of its own.
	Pending []string `json:",omitempty"`
}
