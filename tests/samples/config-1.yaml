format: 1
profiles:
  prod:
    bootstrap-server: [kafka-1.example:9093, kafka-2.example:9093]
    command-config: prod.properties
    set:
      sasl.password: ${command:cat "$HOME/password"}
    read-only: true
    timeout: 10
    state-dir: journals

  tunnel:
    bootstrap-server: localhost:19092
    bootstrap-controller: localhost:19093
    address-map:
      - kafka-1.example:9092=localhost:19092
      - kafka-2.example=127.0.0.2
    set:
      security.protocol: SSL
      ssl.ca.location: ca.pem
