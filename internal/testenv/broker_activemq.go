package testenv

import (
	"fmt"
	"os"
	"os/exec"
)

const activeMQHome = "/usr/share/activemq"

const activeMQConfig = `<s:beans xmlns:s="http://www.springframework.org/schema/beans"
    xmlns="http://activemq.apache.org/schema/core" xmlns:i="http://www.w3.org/2001/XMLSchema-instance"
    i:schemaLocation="http://activemq.apache.org/schema/core http://activemq.apache.org/schema/core/activemq-core.xsd
      http://www.springframework.org/schema/beans http://www.springframework.org/schema/beans/spring-beans.xsd">
  <broker brokerName="hooklab" dataDirectory="{{.Dir}}/data" useJmx="false" advisorySupport="false">
    <plugins>
      <simpleAuthenticationPlugin>
        <users><authenticationUser username="{{.Login}}" password="{{.Passcode}}" groups="all"/></users>
      </simpleAuthenticationPlugin>
    </plugins>
    <sslContext>
      <sslContext keyStore="file:{{.Dir}}/keys.p12" keyStorePassword="{{.Passcode}}" keyStoreType="PKCS12"/>
    </sslContext>
    <transportConnectors>
      <transportConnector uri="stomp://127.0.0.1:{{.Plain}}"/>
      <transportConnector uri="stomp+ssl://127.0.0.1:{{.TLS}}"/>
    </transportConnectors>
  </broker>
</s:beans>
`

const activeMQLogging = `log4j.rootLogger=WARN, console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
`

func configureActiveMQ(b *Broker, s brokerSettings) error {
	const jar = activeMQHome + "/bin/activemq.jar"
	if _, err := os.Stat(jar); err != nil {
		return fmt.Errorf("%w; run apt-get install activemq openssl", err)
	}
	// Java reads no PEM, and Go writes no PKCS #12.
	export := exec.Command("openssl", "pkcs12", "-export", "-inkey", b.path("key.pem"), "-in", b.path("cert.pem"),
		"-out", b.path("keys.p12"), "-passout", "pass:"+s.Passcode)
	if output, err := export.CombinedOutput(); err != nil {
		return fmt.Errorf("openssl: %w: %s", err, output)
	}
	b.Name = "ActiveMQ"
	b.commands = func() []*exec.Cmd {
		args := []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Dactivemq.home=" + activeMQHome}
		for _, folder := range []string{"activemq.base", "activemq.conf", "activemq.data", "activemq.classpath", "java.io.tmpdir"} {
			args = append(args, "-D"+folder+"="+b.dir)
		}
		return []*exec.Cmd{exec.Command("java", append(args, "-jar", jar, "start", "xbean:file:"+b.path("broker.xml"))...)}
	}
	return b.writeFiles(s, map[string]string{"broker.xml": activeMQConfig, "log4j.properties": activeMQLogging})
}
