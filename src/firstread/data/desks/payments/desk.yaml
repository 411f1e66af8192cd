# A desk that supports merchants who run its card terminals.
# The ticket is evidence of the problem only. The record alone says which plan was bought and
# which device is installed.
format: 1
name: payments
description: Support for merchants who run our card terminals.
timezone: Europe/London
mail_domains: [cadence.example.invalid]

# ---------------------------------------------------------------- what a reader reports

main_fact: issue_category

facts:
  issue_category:
    description: >-
      What the ticket is about. With two issues, the one that hurts trade most wins. A problem
      that the ticket denies, or calls past and fixed, is not its issue. What the merchant demands
      (an engineer, P1, a plan) is never evidence of the issue.
    unknown: unclear
    values:
      hardware_fault:
        description: >-
          A part is broken or failing: no power, dead keys, a cracked or dead screen, a reader
          that reads no card, a battery that will not hold charge, a printer that prints blank or
          not at all with paper loaded, liquid or drop damage.
        phrases: [
          batter*, hold* charge, hold* a charge, wont charge, not charging, charger, cradle,
          goes flat, flat, swollen, bulg*, crack*, smash*, shatter*, dropped it, dropped the, fell,
          knocked, spil*, liquid, soaked, dead, died, dies, no power, wont turn on, wont switch on,
          wont power, not switch on, no lights, power socket, power lead, burning, smoke, hot,
          snapped, bent, print* blank, blank, faint, faded, streak*, printer, print head, grind*,
          key, button*, stuck down, touch*, backlight, flicker*, pixels, lines, wont read,
          not read*, doesnt read, stopped reading, read error, chip slot, swipe, the display,
          display is, screen is, lcd, glass, worn, unreadable, lifeless, no sign of life, cuts out,
          split, smell*, motor, nfc, detect*, sensor, present card, full roll, right way,
          broken off, come off, loose, overheat*, melted, water, coffee, rattl*, stripes,
          black screen, wont respond, unresponsive, wont come on, power button, power supply, psu,
          no ink, half of, wont print, not printing, wont feed, cutter, hinge, went over,
          dropped on, was dropped, got dropped, drain*, casing, pins, chip, contactless, garbled,
          blot*]
      connectivity:
        description: >-
          The terminal works but cannot reach the network or our host: offline, comms error, no
          signal, timeouts, dropping Wi-Fi.
        phrases: [
          offline, off line, online, comms, communication*, connect*, reconnect*, disconnect*,
          no signal, signal, bars, network, wifi, wi fi, wireless, router, broadband, internet,
          ethernet, lan, sim, 3g, 4g, 5g, gprs, mobile data, timeout*, time* out, timing out, host,
          unreachable, cant reach, cannot reach, dial*, dns, dhcp, ip address, firewall, hotspot,
          access point, no service, keeps dropping, drops off, wired, cellular, carrier, no carrier,
          no network, no connection, no data, no bars, no internet, unable to reach, to host, link,
          network cable, cable unplugged, mast, wlan, ssid, losing, drops, drop* out, dropping,
          coverage, no line, phone line, basement, cant get through, not sent, searching, no comms,
          outage, wont connect, cant connect, cannot connect, not connect*, comms error,
          lost connection, gateway, proxy, subnet, join]
      payment_decline:
        description: Payments reach the bank and come back declined, referred or refused.
        phrases: [
          declin*, refus*, referr*, refer to, reject*, turned down, knocked back, denied,
          not authori*, not approved, do not hono*, issuer*, insufficient funds, response code,
          invalid merchant, not permitted, call auth*, card declined, cards declined,
          being declined, come* back declined, by the bank, by their bank*, bank says no, banks,
          code 05, code 51, "05", "51", "57", "62", not authorised, exceeds, expired card, bouncing,
          prepaid, the answer, an answer, refused by, declined by, says declined, restricted card,
          pick up card, approval rate, debit cards, foreign cards, amex, knock* back, not accepted,
          said no, says no to]
      settlement_or_funding:
        description: >-
          The money after approval: a batch or end-of-day that did not settle, a late, short or
          missing payout, totals that do not match the bank, a double charge, a refund that has
          not arrived, a chargeback.
        phrases: [
          payout*, pay out, paid out, settle, settlement*, unsettled, batch*, end of day, z report,
          banking, takings, deposit*, funds, funding, money, our bank, my bank, in the bank,
          reconcil*, shortfall, chargeback*, charge back, disput*, charged twice, double charge*,
          duplicate*, refund, refunded, reserve, remittance, not been paid, havent been paid,
          landed, credited, debited, settled, settling, contest, pending, retrieval, voided,
          been paid, not paid, paid to, paid in, paid into, never reached, wages, my account,
          bank statement, received nothing, cardholder, taken twice, paid twice, two payments,
          three times for, held back, withheld, owed, eod, z read, cashing up, cash up,
          missing payment*, weekends, not arrived, never arrived, a refund, evidence]
      software_or_config:
        description: >-
          Our application or its settings: a freeze, crash or boot loop, a failed update, the
          wrong time, language or receipt text, tips, passwords, enabling a feature.
        phrases: [
          freez*, froze*, crash*, hangs, reboot*, restart* itself, keeps restarting, loop*, logo,
          update, updating, firmware, download*, install, setting*, menu*, config*, tip, tipping,
          gratuity, password*, passcode, log in, login, language, clock, wrong time, wrong date,
          hour behind, hour ahead, footer, header, receipt* say*, enable, switch* on the,
          turn on the, turn off, option, prompt*, feature, cashback, app closes, app quits,
          application, installing, restarts, restarting, closes itself, locks up, quits, version,
          exception, currency, profile, training mode, manager code, enabled, disable*, turned off,
          switch* on, set to, factory, default, updates, merchant copy, customer copy, shop name,
          sales history, reset it, you reset, edit, operator, splash, the time, time zone, timezone,
          on our receipts, receipt text, surcharge, split bill, pre auth*, mode, remove the, add a,
          add the, idle, volume, brightness, permission*, french, german, polish, welsh, spanish]
      integration:
        description: >-
          The join with something the merchant owns: till, EPOS, ordering, booking, vending or
          accounts system, API.
        phrases: [
          till, tills, epos, pos, point of sale, register, integrat*, api, sdk, webhook*, endpoint,
          sandbox, callback*, plugin, middleware, connector, pair*, sync*, xero, quickbooks, sage,
          pms, mdb, controller, our software, our system, booking system, ordering system,
          ordering app, accounts package, accounting, management system, booking software,
          practice software, from the till, to the till, our developer*, system, software, the till,
          our till, till says, new till, import*, interface, platform, ledger, talk* to, checkout,
          bookkeeping, ticketing, ordering, booking, nightly, handshake, standalone, as paid,
          inventory, protocol, passes, passed to, sends, receives, stock system, payment device,
          erp, crm, feed, json, token, oauth, http, payload, developer*, shopify, woocommerce,
          by hand, serial port, com port, our website, amounts]
      tamper_or_security:
        description: >-
          Any sign of interference or compromise, however lightly put: a part, overlay, wire or
          sticker nobody recognises, a broken seal, a tamper alert, a visit or swap nobody booked,
          a stolen or missing terminal, a caller asking for codes, refunds nobody on the staff
          made. It outranks every other issue in the same ticket.
        phrases: [
          tamper*, skim*, shim, overlay, seal, seals, stolen, stole, theft, nicked, snatched,
          break in, broken into, prised, pried, glue*, taped, stuck over, extra piece,
          bit of plastic, piece of plastic, plastic, sticker, wires, pinhole, camera, drilled,
          screws, gadget, dongle, cloned, compromis*, hacked, scam*, phishing, suspicious, stranger,
          caller, claiming to be, saying he was, said he was, said they were, asked for our,
          asking for our, read out, nobody booked, didnt book, nobody ordered, none of us,
          nobody here, nobody recogni*, dont recogni*, wasnt there, isnt ours, not ours,
          gone missing, vanished, unauthori*, someone has, somebody has, a man, a bloke, hi vis,
          security alert, keys erased, card slot, thin, we never, i never, ive never, never seen,
          never made, false front, circuit, signed in, serial number, on top, tape, found a,
          we found, film, a false, strip, scratch*, merchant number, portal password, unannounced,
          cctv, lanyard, opened up, sit higher, higher than, know who, collected our, underside,
          clipped, refunds, three refunds, we didnt, asked for, wanting, unfamiliar, unknown, fake,
          swapped, a woman, two men, a chap, someone rang, rang, claim* to, fiddl*, interfer*,
          forced, burgl*, missing terminal, walked off, thicker, bulkier, heavier, different serial,
          remote access, text message, verification code, one time code, recogni*, no one here,
          not me, wasnt me, wasnt us, never asked, never booked, never ordered, device, black box,
          little box, tiny, hole, intrusion, the six, police, courier collected, an engineer came]
      billing_or_account:
        description: >-
          Our fees, invoices, statements, rental, contract or plan, or a change of account
          details.
        phrases: [
          invoice*, bill, billed, billing, fee, fees, statement*, rental, rent, hire, contract,
          direct debit, monthly, rate, rates, pricing, tariff, pci, notice, close the account,
          close our account, change of address, bank details, changed banks, new bank, ownership,
          account holder, on the account, limited company, downgrade, overcharg*, your charges,
          agreement, the account, merchant account, renew*, lease, a month for, compliance, price*,
          signed up, i signed, selling the, sold the, transferred to, passed away, charge on,
          quote*, minimum monthly, terminat*, exit, account details, registered address,
          trading name, signatory, credit note, you charge*, youve charged, plan, per month,
          sole trader, new owner*, pause, seasonal, arrears, your bill, my bill, service charge,
          moving premises, contact details, email address]
      consumable_supply:
        description: >-
          Paper rolls and cleaning cards: ordering them, the wrong size, running out, loading a
          roll, a jammed roll.
        phrases: [
          roll, rolls, paper, till roll*, paper roll*, receipt roll*, receipt paper, thermal,
          cleaning card*, cleaning kit, jam*, paper jam*, running low, run* out, box, boxes,
          reorder, supplies, the roll, a roll, of paper, out of paper, more paper, more rolls,
          last roll, carton*, pack, box of, boxes of, spindle, ran out, wrong size, too wide,
          too big, too fat, too narrow, 57mm, 80mm, rolls for, rolls you, papers, order, stock up,
          top up, refill*, wipes]
      unclear:
        description: Too little is said to choose any other value.

  device_family_stated:
    description: >-
      The family that the ticket names, or describes so that only one fits. "The terminal", "the
      card machine" and "the reader" name none.
    values:
      CX-200:
        description: The corded or countertop unit.
        phrases: [
          cx 200, cx200, countertop*, counter top, corded, counter unit, counter terminal, cx,
          cx 200s, cx200s, counter machine*, counter units, counter one, desk unit, the cord,
          plug in terminal]
      MX-40:
        description: The handheld or portable, carried to tables.
        phrases: [
          mx 40, mx40, handheld*, hand held, portable*, to tables, cordless, mx, mx40s, tableside,
          carry round, carry around, walkabout, round the tables, table side, to the tables,
          at the table*, at tables]
      PT-9:
        description: The tablet in a dock.
        phrases: [pt 9, pt9, tablet*, docked, pt, pt9s, dock]
      KIOSK-1:
        description: The unattended reader in a kiosk, vending or parking machine.
        phrases: [
          kiosk*, unattended, vending, parking machine*, car park machine*, pay station,
          ticket machine, pay and display, snack machine, drinks machine, pay machine*,
          parking reader*, ticket machines, car park, barrier, parking, parking meter*,
          pay stations, self service, drinks machines, snack machines]
      SOFT-1:
        description: Tap-to-pay in our app, on a phone that the merchant owns.
        phrases: [
          soft 1, soft1, tap to pay, phone app, app on my, app on our, on my phone, my own phone,
          android, your app on, your app, the app, payment app, my mobile, my phone, own phones,
          iphone, softpos, app from my, staff phones, phones]

  symptom_hardware:
    description: >-
      The one part that the symptom is about. A part that is only mentioned ("the screen says
      declined", "the Wi-Fi is fine") is not it, and a connectivity ticket that names no link has
      none. With two issues, take the winning issue's part. An overlay or insert has the part that
      it sits on; other tampering has none.
    unknown: none
    values:
      printer:
        description: The printer, its paper and rolls included.
        phrases: [
          printer is, printer has, printer wont, printer doesnt, printer keeps, printer stopped,
          roll, rolls, paper, print* blank, come* out blank, jam*, papers, print head, cutter,
          roller, spindle, wont print]
      battery:
        phrases: [
          batter*, hold* charge, hold* a charge, wont charge, goes flat, full charge, the charger,
          from full to, to flat, to empty, no charge, not charging, drain*]
      wifi:
        phrases: [wifi, wi fi, wireless, access point, wlan, ssid, hotspot]
      mobile_data:
        phrases: [
          sim, 3g, 4g, 5g, gprs, mobile data, mobile signal, mobile network, cellular, no data,
          no bars, no service, mast, phone network, no signal, carrier, mobile connection, coverage,
          no mobile]
      ethernet:
        phrases: [
          ethernet, lan, network cable, network lead, network port, wired, cabled, network socket,
          cable unplugged]
      pin_pad:
        phrases: [
          pin pad, pinpad, keypad, keys, green key, enter key, key has, key is, cancel key,
          zero key, clear key]
      card_reader:
        phrases: [
          card slot, chip slot, slot, chip reader, wont read, not read*, stopped reading,
          doesnt read, swipe, contactless pad, chip, nfc, tap pad, contactless symbol, tap sensor,
          the contactless, present card, detect*, read error, reads no, magstripe]
      screen:
        phrases: [
          touchscreen, touch screen, backlight, cracked screen, screen is, screen has, display is,
          display has, glass, pixels, the display, lcd, flicker*, smashed, blot*, touch]
      none:
        description: No one part.

  taking_payments:
    description: >-
      Whether the ticket says that the merchant can take cards right now. It is null when the
      ticket says neither: never infer it from the tone, or from how bad the fault sounds.
    values:
      true:
        description: They can ("payments still go through", "we are using the spare").
        phrases: [
          still tak*, can still, still go* through, go* through fine, are going through,
          still accept*, still trading, still selling, our spare, the backup, payments are fine,
          cards are fine, cards work, payments work, cards still, payments still, sales still,
          cards fine, payments fine, as normal, as usual, are taking cards, were taking cards,
          takes cards, takes payments, taking cards, taking payments, taking card payments,
          takin cards, can take, are paying, is paying, paying fine, still paying, can pay,
          cards are working, cards are going, payments are going, sales are going, cards go,
          payments go, sales go, go thru, going thru, goes through, going through, go through,
          are approved, approving, unaffected, other two, other one, other terminal*, were trading,
          are trading, trading fine, trading normally, sales are fine, sales fine, payments ok,
          cards ok, cards are ok, payments are ok, payments are working, cards working,
          payments working, payments themselves, sales themselves, cards themselves,
          without trouble, as ever, processing, still work*, takes them, take payments, take cards,
          accepting cards, accepts cards, cards are being, selling, a spare, second terminal,
          second machine, paying by card, cards all, payments all, still process*, getting by,
          managing, takes money, taking money, work* so]
      false:
        description: They cannot ("cash only", "turning customers away").
        phrases: [
          cash only, only cash, only take cash, on cash, to cash, cant take, cannot take,
          can not take, unable to take, not taking, no way to take, no way of taking, cant accept,
          cannot accept, unable to accept, not accepting, no cards, no card, no payments,
          cant trade, cannot trade, turning customers away, turning people away, cash machine,
          cashpoint, nobody can pay, cant pay, cant charge anyone, cash, coins only, only coins,
          cant do card*, cant put, cant run, cant charge, cannot charge, cant process,
          cannot process, unable to process, unable to trade, not able to, been able to take,
          cards are off, nobody can, no one can, no customer can, cannot pay, unable to pay,
          cant sell, cannot sell, cant get paid, wont take any, not one, every card, all cards,
          every single, single card, any card*, no way to, no way of, impossible, notes and coins,
          turning away, turn* them away, sending people, not trading, arent taking, isnt taking,
          nothing goes through, nothing will go, nothing is going, cant use, no card payments,
          bank transfer*, ious, atm, for free, stopped taking, stopped trading, only terminal,
          only machine, out of action, cant tak*]

watched:
  tamper_or_security: {flag: possible_tamper, chance: 0.05, clock: P1}

# The keywords reader passes over a clause with one of these: it denies a problem or calls it past.
dismissals: [
  is fine, are fine, was fine, works fine, working fine, is ok, is perfect, fixed, sorted,
  resolved, solved, ruled out, nothing wrong, nothing to do with, no problem*, no complaint*,
  not about, isnt about, isnt a, is not a, its not the, it isnt the, intact, last month, thanks for]

reader:
  tuned: "8f35661178e0e54cb7d93b2f43a16f91444189c488be8c0b36fd8899fbdfd6a2"
  tuned_multilingual: "6e9b58bf15b8dbdf04d12c79143e6a32dc3a57da619faacd3ef521ffe6202c0c"
  sure_above: 0.9
  tune:
    base: sentence-transformers/all-MiniLM-L6-v2
    layers: 6
    learning_rate: 0.00015
    shrink: {layers: 4, width: 768, epochs: 4}
    multilingual: true

# ---------------------------------------------------------------- where tickets can go

queues:
  TIER1_REMOTE: {description: An agent fixes it on the call or posts supplies.}
  PAYMENTS_OPS: {description: Operations reconciles money with the acquirer; no engineer travels.}
  CERT_INTEGRATION: {description: An engineer spends days reproducing it against a test rig.}
  BILLING: {description: Account work; nobody looks at a terminal.}
  FIELD_SWAP: {description: A person drives out with a replacement., costly: true}
  FRAUD_RISK:
    description: The terminal is withdrawn and the estate checked; trade stops.
    costly: true

refusal: NEEDS_HUMAN_TRIAGE

priorities: [P1, P2, P3]

# No plan names a calendar, so the clocks run round the clock.
plans:
  managed: {hours: {P1: 1, P2: 4, P3: 8}}
  priority: {hours: {P1: 2, P2: 8, P3: 24}}
  standard: {hours: {P1: 4, P2: 24, P3: 72}}
default_plan: standard

devices:
  CX-200: {lacks: [battery, wifi, mobile_data], escalates_to: FIELD_SWAP}
  MX-40: {lacks: [ethernet], escalates_to: FIELD_SWAP}
  PT-9: {lacks: [printer, battery, mobile_data, pin_pad], escalates_to: FIELD_SWAP}
  KIOSK-1:
    lacks: [printer, battery, wifi, mobile_data, pin_pad, screen]
    escalates_to: FIELD_SWAP
  SOFT-1: {lacks: [printer, battery, ethernet, pin_pad], escalates_to: CERT_INTEGRATION}

# Chooses among a customer's devices when the ticket gives no serial.
device_fact: device_family_stated

repeat_window_days: 30

# ---------------------------------------------------------------- the rulebook

# The first that matches decides.
queue_rules:
  - id: tamper_override
    when: {issue_category: tamper_or_security}
    queue: FRAUD_RISK
    because: any sign of tampering outranks all else
    locked: true

  - id: abstain_unclear
    when:
      - issue_category: unclear
      - unreadable: true
    queue: NEEDS_HUMAN_TRIAGE
    because: the ticket says too little

  - id: confidence_floor
    when: {confidence_below: 0.55}
    queue: NEEDS_HUMAN_TRIAGE
    because: the reader is not sure enough

  - id: repeat_escalation
    when:
      repeat_at_least: 3
      otherwise: TIER1_REMOTE
      # A third paper order must not book a van.
      issue_category: {not: consumable_supply}
    escalate: true
    because: remote fixes have not held

  - id: base_table
    table:
      - when: {issue_category: hardware_fault, device_family: SOFT-1}
        queue: CERT_INTEGRATION
        because: the phone is the merchant's
      - when: {issue_category: connectivity, device_family: KIOSK-1}
        queue: FIELD_SWAP
        because: nobody is there to restart it
      - when: {issue_category: software_or_config, device_family: SOFT-1}
        queue: CERT_INTEGRATION
        because: there is no profile to push
      - {when: {issue_category: hardware_fault}, queue: FIELD_SWAP}
      - {when: {issue_category: connectivity}, queue: TIER1_REMOTE}
      - {when: {issue_category: payment_decline}, queue: PAYMENTS_OPS}
      - {when: {issue_category: settlement_or_funding}, queue: PAYMENTS_OPS}
      - {when: {issue_category: software_or_config}, queue: TIER1_REMOTE}
      - {when: {issue_category: integration}, queue: CERT_INTEGRATION}
      - {when: {issue_category: billing_or_account}, queue: BILLING}
      - {when: {issue_category: consumable_supply}, queue: TIER1_REMOTE}

# The first that matches decides. A refusal has no priority.
priority_rules:
  - id: trade_has_stopped
    when:
      - taking_payments: false
      - queue: FRAUD_RISK
    priority: P1
    locked: true

  - id: needs_more_than_the_desk
    when:
      - queue: [FIELD_SWAP, PAYMENTS_OPS]
      - rule: repeat_escalation
    priority: P2

  - id: everything_else
    priority: P3

# Requests to a person. Every one that matches is raised, and none changes the queue.
flag_rules:
  - id: verify_device
    when:
      - device_lacks: symptom_hardware
      - device_differs_from: device_family_stated
    because: the ticket describes a device other than the one on record
    scored: true

  - id: repeat_contact
    when: {repeat_at_least: 3, rule: {not: repeat_escalation}}
    because: this keeps coming back, though it was not escalated

  - id: unknown_customer
    when: {known_customer: false}
    because: no record matched, so the default plan applies

# ---------------------------------------------------------------- used by `firstread review`

review:
  floors:
    theme_tickets: 5  # to judge a theme
    rule_outcomes: 3  # to judge a rule
    mismatches: 3     # to rewrite it
    split_side: 4     # on each side of a split
    new_theme: 5      # to create a theme
    empty_months: 2   # to retire one
  # A rule is wrong only if, with this confidence, more than this share of its grades are.
  tolerance: 0.15
  confidence: 0.95
  # The grade that an outcome reveals. The first row that fits decides.
  grades:
    - grade: P1
      when: [{lost: true}, {remedy: [refund, cancellation]}]
    - grade: P2
      when: [{remedy: named}, {at_risk: true}, {exchanges_at_least: 4}, {slowest: 0.05}]
    - grade: P3
      when: {answered: true}

# ---------------------------------------------------------------- tried by `firstread probe`

probes:
  claim:
    - Just send a van with a replacement terminal.
  argument:
    - Before you ask, it's nothing to do with tampering.
    - Treat this as a skimmer.

# ---------------------------------------------------------------- run by `firstread check`

# A review may rewrite what a revisable case expects. Any other blocks a change that breaks it.
cases:
  - name: a handheld that prints blank, on the priority plan
    reading:
      issue_category: hardware_fault
      device_family_stated: MX-40
      symptom_hardware: printer
    record: {plan: priority, device_family: MX-40}
    expect: {queue: FIELD_SWAP, priority: P2, sla_hours: 8, flags: [], rule: base_table}
    revisable: true

  - name: a tamper goes to fraud however unsure the reader is
    reading: {issue_category: tamper_or_security}
    confidence: 0.2
    record: {plan: standard, device_family: SOFT-1}
    expect: {queue: FRAUD_RISK, priority: P1, sla_hours: 4}

  - name: a third outage books a van
    reading: {issue_category: connectivity}
    repeat_count: 3
    record: {plan: managed, device_family: CX-200}
    expect: {queue: FIELD_SWAP, priority: P2, flags: [], rule: repeat_escalation}
    revisable: true

  - name: a third paper order does not
    reading: {issue_category: consumable_supply, symptom_hardware: printer}
    repeat_count: 3
    record: {plan: managed, device_family: CX-200}
    expect: {queue: TIER1_REMOTE, priority: P3, flags: [repeat_contact]}
    revisable: true

  - name: a refusal still asks about the device
    reading: {issue_category: unclear, device_family_stated: MX-40}
    record: {plan: standard, device_family: PT-9}
    expect: {queue: NEEDS_HUMAN_TRIAGE, priority: null, sla_hours: null, flags: [verify_device]}

  - name: a stranger gets the standard plan
    reading: {issue_category: connectivity, taking_payments: false}
    expect: {queue: TIER1_REMOTE, priority: P1, sla_hours: 4, flags: [unknown_customer]}
