package dispatch

// startWork sends a task on a spare goroutine if there is one. A new one would first have to grow its stack.
func (d *Dispatcher) startWork(t *task) {
	if last := len(d.spare) - 1; last >= 0 {
		d.spare[last] <- t
		d.spare = d.spare[:last]
		return
	}
	d.workers.Go(func() {
		for inbox := make(chan *task, 1); t != nil; t = <-inbox {
			d.work(t, inbox)
		}
	})
}

// rest makes a worker a spare until the next upkeep.
func (d *Dispatcher) rest(inbox chan *task) {
	if d.draining || d.upkeep == nil {
		close(inbox)
		return
	}
	d.spare = append(d.spare, inbox)
}

func (d *Dispatcher) dismissSpares() {
	for _, inbox := range d.spare {
		close(inbox)
	}
	d.spare = nil
}
