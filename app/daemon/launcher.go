package daemon

import (
	"patchbay/core/config"
	"patchbay/core/server"
	"patchbay/platform"
)

// launcher holds what starts servers' processes.
type launcher struct {
	environment *platform.Environment
	supervisor  *platform.Supervisor
}

// startLauncher first ends what an earlier run left, which may hold a port or a lock.
func (d *Daemon) startLauncher() server.RemoteLauncher {
	l := &d.launcher
	l.environment = platform.NewEnvironment()
	l.supervisor = platform.NewSupervisor(platform.SupervisorOptions{Ledger: d.store.Ledger(), Home: string(d.home), Log: d.log})
	return server.RemoteLauncher{Opener: d.remotes, ProcessLauncher: server.ProcessLauncher{
		Environment: l.environment, Supervisor: l.supervisor, Secrets: d.vault, Redactor: d.secrets, Resolved: d.learnSecrets,
	}}
}

// close comes after every server has stopped.
func (l *launcher) close() {
	l.environment.Close()
	l.supervisor.Close()
}

// applyServers readies all that hears of a start before any can begin.
func (d *Daemon) applyServers(cfg *config.Config) {
	d.metrics.Keep(cfg.Servers)
	d.servers.Apply(cfg.Servers)
}

// wake is for when the machine has slept.
func (d *Daemon) wake() {
	d.servers.Wake()
}
