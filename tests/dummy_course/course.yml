title: A dummy course for the engine's tests
limits: {cpu_seconds: 0.5, idle_seconds: 0.5}
assignments:
  - {id: first, title: Scaling, units: [unit1_scaling]}
  - {id: second, title: Totals, units: [unit2_totals]}
units:
  - id: unit1_scaling
    title: Scaling
    exercises:
      - {id: triple, points: 3}
      - {id: negate, points: 1}
    written:
      - {id: why_triple, points: 2}
  - id: unit2_totals
    title: Totals
    exercises:
      - {id: tripled_totals, points: 4}
