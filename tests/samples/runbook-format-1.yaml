format: 1
id: drain-broker
title: Drain a dead broker
summary: Our own way with a broker that stays down.
suggested-by: [broker-down]

steps:
  - id: look
    title: Look at the machine
    when: count(lost_brokers) > 0
    body:
      - We have lost {{lost_brokers|broker}}.
      - if: offline > 0
        text: "{{offline|partition}} offline: page the data owner too."
        style: critical
      - for: lost_brokers
        command: ping -c 3 -- {{broker.host}}
    question: Does the machine answer?
    answers:
      - answer: It does
      - answer: It is gone
        goto: drain

  - id: restart
    title: Restart Kafka
    done: count(lost_brokers) == 0
    body:
      - command: sudo systemctl restart kafka
    goto: tell

  - id: drain
    title: Move its replicas
    done: lost_replicas == 0 and moving == 0
    body:
      - action: evacuate
        label: Drain {{lost_brokers|broker}}
        with: {broker: "{{lost_brokers}}", throttle: 20MB}

  - id: tell
    title: Tell the team
