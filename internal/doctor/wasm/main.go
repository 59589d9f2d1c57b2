//go:build js

// Command wasm is the offline page's program. It gives the page one function, hooklabJudge.
package main

import (
	"encoding/json"
	"syscall/js"
	"time"

	"github.com/hooklab/hooklab/internal/doctor"
)

func main() {
	js.Global().Set("hooklabJudge", js.FuncOf(func(_ js.Value, args []js.Value) any {
		var answer struct {
			doctor.Verdict
			Explained bool   `json:"explained"`
			Error     string `json:"error,omitempty"`
		}
		var form doctor.Form
		err := json.Unmarshal([]byte(args[0].String()), &form)
		if err == nil {
			form.Saved = make([]byte, args[1].Length())
			js.CopyBytesToGo(form.Saved, args[1])
			answer.Verdict, err = form.Judge(time.Now())
		}
		if answer.Explained = answer.Verdict.Explained(); err != nil {
			answer.Error = err.Error()
		}
		text, _ := json.Marshal(answer) // strings and booleans always marshal
		return string(text)
	}))
	select {}
}
