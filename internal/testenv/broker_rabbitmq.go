package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
)

// rabbitMQServer is the script under Debian's wrapper, which would switch to the user rabbitmq.
const rabbitMQServer = "/usr/lib/rabbitmq/bin/rabbitmq-server"

const rabbitMQConfig = `default_user = {{.Login}}
default_pass = {{.Passcode}}
listeners.tcp = none
log.console.level = warning
max_message_size = 2097152

ssl_options.certfile = {{.Dir}}/cert.pem
ssl_options.keyfile = {{.Dir}}/key.pem
ssl_options.cacertfile = {{.Dir}}/ca.pem
stomp.listeners.tcp.plain = 127.0.0.1:{{.Plain}}
stomp.listeners.ssl.secure = 127.0.0.1:{{.TLS}}

web_stomp.tcp.ip = 127.0.0.1
web_stomp.tcp.port = {{.WS}}
web_stomp.ssl.ip = 127.0.0.1
web_stomp.ssl.port = {{.WSS}}
web_stomp.ssl.certfile = {{.Dir}}/cert.pem
web_stomp.ssl.keyfile = {{.Dir}}/key.pem
web_stomp.ssl.cacertfile = {{.Dir}}/ca.pem
`

func configureRabbitMQ(b *Broker, s brokerSettings) error {
	if _, err := os.Stat(rabbitMQServer); err != nil {
		return fmt.Errorf("%w; run apt-get install rabbitmq-server", err)
	}
	b.Name = "RabbitMQ"
	b.WSURL, b.WSSURL = fmt.Sprintf("ws://127.0.0.1:%d/ws", s.WS), fmt.Sprintf("wss://127.0.0.1:%d/ws", s.WSS)
	env := []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "LANG=C.UTF-8",
		// Erlang would leave a port mapper running on every interface, so the broker gets its own.
		"ERL_EPMD_PORT=" + strconv.Itoa(s.Mapper),
		"ERL_AFLAGS=-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
		"RABBITMQ_NODENAME=hooklab@localhost",
		"RABBITMQ_DIST_PORT=" + strconv.Itoa(s.Erlang),
		// With input allowed the script replaces itself with the VM, so that signals reach the broker.
		"RABBITMQ_ALLOW_INPUT=true",
		// Idle schedulers would spin, and take the cores from the tests.
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-noinput +sbwt none +sbwtdcpu none +sbwtdio none",
		"RABBITMQ_SCHEDULER_BIND_TYPE=u",
		"RABBITMQ_LOGS=-",
	}
	for variable, name := range map[string]string{
		"CONFIG_FILE": "broker.conf", "CONF_ENV_FILE": "env.conf", "ADVANCED_CONFIG_FILE": "advanced.config",
		"ENABLED_PLUGINS_FILE": "plugins", "MNESIA_BASE": "data", "LOG_BASE": "log",
	} {
		env = append(env, "RABBITMQ_"+variable+"="+b.path(name))
	}
	b.commands = func() []*exec.Cmd {
		server := exec.Command(rabbitMQServer)
		server.Env = env
		return []*exec.Cmd{exec.Command("epmd", "-address", "127.0.0.1", "-port", strconv.Itoa(s.Mapper)), server}
	}
	return b.writeFiles(s, map[string]string{
		"broker.conf": rabbitMQConfig, "env.conf": "", "plugins": "[rabbitmq_stomp, rabbitmq_web_stomp].\n",
	})
}
