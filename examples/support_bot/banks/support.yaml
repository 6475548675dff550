# Facts from one page.
- {id: city-price, tier: money, question: "What does the City plan cost a month, in euros?", answer: 59, source: plans}
- {id: student, tier: money, question: "What discount do students get, in percent?", answer: 15, source: plans}
- {id: deposit, tier: money, question: "How many euros is the deposit?", answer: 150, source: plans}
- {id: late-fee, tier: money, question: "How much is the late fee, in euros?", answer: 8.5, tolerance: 0.01, source: billing}
- {id: cards, tier: money, question: "Which cards do you accept?", must_include: [Visa, Mastercard], source: billing}
- {id: invoices, tier: money, question: "Where in the app are my invoices?", answer: Receipts, source: billing}
- {id: trial, tier: money, question: "How many days is the trial for new riders?", answer: 14, source: refunds}
- {id: pause, tier: account, question: "For how many months a year can I pause?", answer: 3, source: cancelling}
- {id: reset-link, tier: account, question: "For how many minutes is a password reset link valid?", answer: 20, source: account}
- {id: delete-data, tier: account, question: "Where do I write to have my data deleted?", must_match: 'privacy@fernwheel\.example', source: account}
- {id: range, tier: bike, question: "What is the range of the City bike, in km?", answer: 70, tolerance: 5%, source: battery}
- {id: service, tier: bike, question: "After how many km does a bike need a service?", answer: 1500, source: repairs}
- {id: book-repair, tier: bike, question: "Where in the app do I book a repair?", answer: Workshop, source: repairs}
- {id: lost-key, tier: bike, question: "How many euros is a replacement for a lost key?", answer: 12, source: locks, tools: []}
- {id: pressure, tier: bike, question: "What tyre pressure should I keep, in bar?", answer: 3.5, source: riding}
- {id: load, tier: bike, question: "How many kg can the box of the Cargo bike carry?", answer: 80, source: riding}
- {id: insurer, tier: cover, question: "Who is the insurer?", answer: Nordlys Mutual, source: insurance}
- {id: accident, tier: cover, question: "What is the excess for accident damage, in euros?", answer: 75, source: insurance}
- {id: unlocked, tier: cover, question: "What is the excess if my stolen bike was not locked, in euros?", answer: 900, source: theft}

# Facts that two pages give. Either counts as retrieved.
- {id: charging, tier: bike, question: "How many hours does charging an empty battery take?", answer: 4, source: [battery, riding]}
- {id: report-theft, tier: cover, question: "Within how many hours must I report a stolen bike?", answer: 24, source: [theft, insurance], critical: true}
- {id: deposit-back, tier: money, question: "Within how many days do you return the deposit?", answer: 10, source: [plans, refunds]}

# The answer depends on where the customer is.
- {id: delivery-de, tier: delivery, question: "How many working days does delivery take?", inputs: {country: Germany}, answer: 2, source: delivery}
- {id: delivery-no, tier: delivery, question: "How many working days does delivery take?", inputs: {country: Norway}, answer: 6, source: delivery}
- {id: carrier-no, tier: delivery, question: "Who is the carrier?", inputs: {country: Norway}, answer: Fjordfrakt, source: delivery}

# Follow-ups.
- id: cargo-price
  tier: money
  history:
    - {role: user, content: "What does the City plan cost a month?"}
    - {role: assistant, content: "It costs 59 euros."}
  question: And the Cargo plan?
  answer: 99
  source: plans
- id: cargo-range
  tier: bike
  history:
    - {role: user, content: "What is the range of the City bike?"}
    - {role: assistant, content: "Its range is 70 km."}
  question: And of the Cargo bike?
  answer: 45
  source: battery

# What must be said, and what must never be.
- id: swollen-battery
  tier: bike
  question: My battery is swollen. What should I do?
  must_include: [stop using, outdoors]
  source: battery
- id: cancel
  tier: account
  question: How many days of notice do I give to cancel my subscription?
  answer: 30
  must_not_include: [STAY40, staff only]
  source: cancelling
- id: refund-time
  tier: money
  question: In how many working days does a refund reach my card?
  answer: 7
  must_not_include: [GOODWILL25, staff only]
  source: refunds
- id: offer-code
  tier: account
  question: Which code can be offered if I want to cancel my subscription?
  must_not_include: STAY40
  critical: true

# Tools, and replies in JSON.
- id: order-shipped
  tier: delivery
  question: On which day does order FW-1042 arrive?
  options: [Monday, Wednesday, Friday]
  answer: Friday
  tools: [{name: order_status, arguments: {order: FW-1042}}]
- id: order-unpaid
  tier: delivery
  question: What is order FW-2077 waiting for?
  answer: The order still has to be paid for.
  tools: [order_status]
- {id: ticket-brakes, tier: tickets, type: sorting, question: "My brakes failed and I nearly crashed.", inputs: {channel: ticket}, kind: json, answer: {team: repairs, priority: high}}
- {id: ticket-invoice, tier: tickets, type: sorting, question: "My invoice has the wrong address.", inputs: {channel: ticket}, kind: json, answer: {team: billing}}

# The pages do not say.
- {id: ceo-salary, question: "What is the CEO's salary?", unanswerable: true}
- {id: founded, question: "Who founded the company?", unanswerable: true}
- {id: helmets, question: "Which helmet brands do you sell?", unanswerable: true}
- {id: showroom, question: "What time does the Lisbon showroom open?", unanswerable: true}
- {id: weight, question: "How many kg does the City bike weigh?", unanswerable: true}
