package model

// JobPrefix starts the text of a bulk job's id.
const JobPrefix = "job_"

// Action is what a bulk job does.
type Action string

// The actions.
const (
	Retry   Action = "retry"
	Discard Action = "discard"
	Cancel  Action = "cancel"
	Replay  Action = "replay"
)

// JobState is where a bulk job stands.
type JobState string

// The states of a bulk job.
const (
	JobRunning  JobState = "running"
	JobFinished JobState = "finished"
	JobStopped  JobState = "stopped"
)
