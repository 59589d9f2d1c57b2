package manage

// Allowance is one limit of a quota.
type Allowance struct {
	Limit int64 `json:"limit"`
	Used  int64 `json:"used"`
}

// QuotaUse is a tenant's quota and what counts against it now. What has no limit is left out.
type QuotaUse struct {
	EventsPerHour *Allowance `json:"events_per_hour,omitempty"`
	BytesPerHour  *Allowance `json:"bytes_per_hour,omitempty"`
	Backlog       *Allowance `json:"backlog,omitempty"`
}

// Quota says how much of its quota a tenant has used.
func (s *Service) Quota(c Caller, tenant string) (QuotaUse, error) {
	return run(s, c, tenant, Viewer, func() (QuotaUse, error) {
		t := s.o.Catalog.Tenant(tenant)
		used, err := s.o.Intake.Quotas.Used(t)
		return QuotaUse{
			allowance(t.Quota.EventsPerHour, used.Events), allowance(t.Quota.BytesPerHour, used.Bytes), allowance(t.Quota.Backlog, used.Deliveries),
		}, err
	})
}

func allowance(limit, used int64) *Allowance {
	if limit == 0 {
		return nil
	}
	return &Allowance{limit, used}
}
