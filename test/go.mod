module github.com/hooklab/hooklab/test

go 1.26.0

require github.com/hooklab/hooklab v0.0.0

require github.com/go-stomp/stomp/v3 v3.1.5 // indirect

replace github.com/hooklab/hooklab => ..
