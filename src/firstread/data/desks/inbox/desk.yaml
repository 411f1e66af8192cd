# A software product's support mailbox, with no devices and no need for customer records.
format: 1
name: inbox
description: Support for a software product.
timezone: Europe/London

main_fact: topic

facts:
  topic:
    description: What the message is about.
    unknown: unclear
    values:
      bug:
        description: Something is broken, a billing page included.
        phrases: [
          bug, broke*, crash*, error*, exception, fail*, freez*, froze*, hangs, spin*, blank,
          stuck, stopped, no longer, not working, doesnt work, does nothing, nothing happens,
          wont, disappear*, vanish*, lost, wipe*, corrupt*, duplicate*, wrong, instead of, since,
          used to, until, "500", "404", times out, reproduc*, regression, locked out, keeps]
      feature:
        description: Asks for something new.
        phrases: [
          feature, suggestion, idea, request, please add, could you add, can you add, add a,
          add an, would love, id love, wed love, would be great, would be nice, would be useful,
          would help, it would, wish, any plans, roadmap, option to, ability to, a way to,
          support for, please support, consider, let us, let me, allow, please build]
      docs:
        description: Asks how, or says that the documentation is wrong or missing.
        phrases: [
          how do, how can, how to, how does, how should, where do, where is, where can,
          what does, what is the, whats the, which, docs, document*, guide, tutorial, article*,
          manual, readme, help page*, help cent*, reference, example*, instructions, explain*,
          steps, walk me through]
      billing:
        description: Charges, invoices, plans.
        phrases: [
          invoice*, charge, charged, charges, refund*, bill, billed, billing, payment*, paid, pay,
          paying, receipt*, subscription, renew*, plan, seats, price*, pricing, discount*, coupon,
          vat, tax, card, upgrade, downgrade, cancel*, trial, annual, purchase order, quote]
      unclear:
        description: Too little is said.

dismissals: [is fine, are fine, not a bug, nothing is broken, not asking, not about]

reader:
  tuned: "ec4586a0584dfb55308042bc80e3f6aa0f2e268c230deb729f9d353e82b1ab3f"
  sure_above: 0.95
  ask_below: 0.85
  tune:
    base: sentence-transformers/all-MiniLM-L6-v2
    layers: 6
    learning_rate: 0.00015
    epochs: 6
    shrink: {layers: 4, width: 640, epochs: 6}

queues:
  bug:
  feature:
  docs:
  billing:

refusal: NEEDS_HUMAN_TRIAGE

priorities: [critical, high, normal, low]

calendars:
  office:
    hours: {mon-fri: "09:00-17:00"}

plans:
  everyone:
    hours: {critical: 1, high: 4, normal: 8, low: 24}
    calendar: office
default_plan: everyone

# The first that matches decides.
queue_rules:
  - id: abstain_unclear
    when:
      - topic: unclear
      - unreadable: true
    queue: NEEDS_HUMAN_TRIAGE
    because: the message says too little

  - id: confidence_floor
    when: {confidence_below: 0.55}
    queue: NEEDS_HUMAN_TRIAGE
    because: the reader is not sure enough

  - id: by_topic
    table:
      - {when: {topic: bug}, queue: bug}
      - {when: {topic: feature}, queue: feature}
      - {when: {topic: docs}, queue: docs}
      - {when: {topic: billing}, queue: billing}

# The first that matches decides, so the highest severity comes first. In a phrase, ... stands for
# up to four words. A match that overlaps an `ignoring` phrase does not count.
priority_rules:
  # Only the writer's own report is critical, so pasted code and logs do not count, and words
  # such as "lost" and "overwrite" need what was lost.
  - id: lost_data
    when:
      - mentions: [
          we ... lost ... data, i lost ... data, weve lost ... data, ive lost ... data,
          and lost ... data, have lost ... data, lost our data, lost my data, lost all our,
          lost all my, lost everything, lost our work, lost my work, our data ... gone,
          my data ... gone, our data ... lost, my data ... lost]
        ignoring: [not ... lost, havent lost, if ... lost, in case ... lost, lost all ... patience]
        outside_code: true
      - topic: {not: [feature, docs]}
        mentions: [
          data loss, loss of data, lost ... data, lost everything, lost all, lost our work,
          lost my work, data ... gone, data ... lost, data ... deleted, data ... disappeared,
          data ... vanished, data ... wiped, data ... erased, data is missing, datas gone,
          everything is gone, everything has gone, everythings gone, work ... is gone,
          work ... has gone]
        ignoring: [
          no data loss, no loss of data, no data ... lost, not lost, havent lost, didnt lose,
          without data loss, lost all patience, lost all faith, lost all confidence,
          lost all trust, prevent data loss, avoid data loss, data loss prevention, gone wrong,
          gone up, gone tiny, gone blank, if ... lost, in case ... lost]
        outside_code: true
      - topic: bug
        mentions: [
          been lost, lose their, destroyed ... history, destroyed ... data, destroyed ... records,
          i lost, we lost, ive lost, weve lost, have lost, i ... lost ... hours, i lose, we lose,
          lost my, lost our, lose my, lose our, loses my, loses our, loses all, losing my,
          losing our, losing data, lose* data, lose* ... changes, lost ... changes,
          changes ... lost, wiped, wipes, erased, erases, corrupted my, corrupted our, corrupts,
          my ... corrupted, our ... corrupted, data corruption, data ... corrupt*,
          database ... corrupt*, corrupt* database, files ... corrupt*, were purged, been purged,
          destroyed my, destroyed our, overwr* my, overwr* our, my ... overwritten,
          our ... overwritten, overwrote, overwr* each other*, unrecoverable, irretrievabl*,
          gone for good, are gone, is gone, have gone, has gone, all ... gone, deleted all,
          deleted our, deleted my, deleted every*, deletes all, deletes our, deletes my,
          my ... been deleted, our ... been deleted, all ... been deleted, were deleted,
          got deleted, have vanished, have disappeared, all ... vanished, all ... disappeared,
          files ... lost, lost ... files, notes ... lost, lost ... notes, records ... lost,
          lost ... records, edits ... lost, lost ... edits, drafts ... lost, lost ... drafts,
          attachments ... lost, lost ... attachments, projects ... lost, lost ... projects,
          documents ... lost, lost ... documents, photos ... lost, lost ... photos,
          contacts ... lost, lost ... contacts, history ... lost, lost ... history, work ... lost,
          lost ... work, and lose the, lose what, lose everything, replaced ... with empty,
          replaced ... with blank, files ... gone,
          files ... vanished, files ... disappeared, files ... are missing, notes ... gone,
          notes ... vanished, notes ... disappeared, notes ... are missing, records ... gone,
          records ... vanished, records ... disappeared, records ... are missing, edits ... gone,
          edits ... vanished, edits ... disappeared, edits ... are missing, drafts ... gone,
          drafts ... vanished, drafts ... disappeared, drafts ... are missing,
          attachments ... gone, attachments ... vanished, attachments ... disappeared,
          attachments ... are missing, projects ... gone, projects ... vanished,
          projects ... disappeared, projects ... are missing, documents ... gone,
          documents ... vanished, documents ... disappeared, documents ... are missing,
          photos ... gone, photos ... vanished, photos ... disappeared, photos ... are missing,
          contacts ... gone, contacts ... vanished, contacts ... disappeared,
          contacts ... are missing, history ... gone, history ... vanished,
          history ... disappeared, history ... are missing, work ... gone, work ... vanished,
          work ... disappeared, work ... are missing]
        ignoring: [
          nothing ... lost, nothing ... gone, no data ... lost, not lost, not lose, havent lost,
          didnt lose, im lost, am lost, bit lost, lost on time, lost count, lost track,
          lost ... patience, losing ... patience, losing my mind, lost ... connection,
          lose* ... connection, losing ... connection, connection ... lost, lose* focus,
          lost ... password, lost ... phone, losing customers, losing money, losing sales,
          gone wrong, gone up, gone down, gone through, gone out, gone blank, gone haywire,
          gone tiny, button ... gone, icon ... gone, error* ... gone, problem ... gone,
          issue ... gone, warning* ... gone, bug ... gone, crash ... gone, not ... corrupt*,
          no ... corrupt*, without ... corrupt*, i deleted, we deleted, i wiped, i erased,
          i overwrote, unrecoverable error]
        outside_code: true
    priority: critical

  - id: security_problem
    when:
      # Whatever the topic: it has happened to the writer, or the writer has found it.
      - mentions: [
          been hacked, was hacked, were hacked, got hacked, is hacked, i hacked, hacked my,
          hacked our, hacked into, my ... compromised, our ... compromised, been compromised,
          was compromised, were compromised, been breached, was breached, were breached,
          had ... breach, suffered ... breach, had ... security incident, my ... leaked,
          our ... leaked, leaked my, leaked our, been leaked, was leaked, were leaked, got leaked,
          leaked key*, leaked token*, leaked password*, key* ... posted publicly,
          account ... taken over, account ... hijacked, broke into, broken into ... account,
          an intruder, someone ... logged in as, someone ... into my account,
          someone ... into our account, someone ... accessed, hit by ransomware,
          unauthori* ... my account, unauthori* ... our account, noticed unauthori*,
          found ... vulnerabilit*, discovered ... vulnerabilit*, report a vulnerability in,
          found ... security hole*, found ... security flaw*, found ... security issue*,
          found ... security problem*, found ... security bug*, found ... xss, found ... csrf,
          found ... sql injection, your ... is vulnerable, your ... has ... vulnerabilit*,
          this is a security hole, this is a security flaw, this is a security problem,
          this is a security issue, this is a vulnerability]
        ignoring: [
          not ... hacked, never ... hacked, in case ... hacked, if ... hacked, if ... compromised,
          in case ... compromised, not ... compromised, if ... breached, if ... leaked,
          not ... leaked, sla ... breached, contract ... breached, breach of ... contract,
          sla breach*, broken into ... parts, memory ... leaked, found no, if ... found,
          if someone, if an intruder]
        outside_code: true
      # A wish or a question that only names a kind of attack reports none.
      - topic: {not: [feature, docs]}
        mentions: [
          security problem*, security issue*, security hole*, security flaw*, security bug*,
          security fault*, security incident*, vulnerabilit*, vulnerable to, breach*, hacked,
          compromised, leaked, data leak*, unauthori* access, unauthori* login*, account takeover,
          sql injection, xss, csrf, ssrf, idor, cross site scripting, remote code execution,
          privilege escalation, auth* bypass, ransomware]
        ignoring: [
          not a security, no security, breach of ... contract, breach of ... terms, sla breach*,
          breach* ... sla, being hacked, not ... hacked, in case ... hacked, if ... compromised,
          for ... security issue*, reporting security, to report ... security,
          reporting vulnerabilities, to report vulnerabilities, if ... security issue*,
          not ... vulnerab*, no ... vulnerab*, memory ... leaked, leaked ... memory,
          leaked ... bytes, leaked ... objects, leaked ... handles, leaked ... threads,
          hacked together, hacked around, hacked up, csrf token*, csrf cookie*, xss protection,
          xss filter*, vulnerability scan*, 0 vulnerabilities]
        outside_code: true
      - topic: bug
        mentions: [
          numbers ... exposed, the security of,
          security risk*, security concern*, security report, their security, our security,
          leak* ... password*, leak* ... token*, leak* ... keys, leak* ... email*,
          leak* ... address*, leak* ... private, leak* ... customer*, leak* ... data,
          password* ... leak*, token* ... leak*, expos* ... password*, expos* ... token*,
          expos* ... secret*, expos* ... email*, expos* ... address*, expos* ... private,
          expos* ... personal, expos* ... customer*, password* ... exposed, token* ... exposed,
          key* ... exposed, data ... exposed, details ... exposed, exploitable, be exploited,
          an attacker, in plain text, in plaintext, unencrypted,
          another customer*, another compan*, another tenant*, other customer*, other compan*,
          other tenant*, different customer*, different compan*, different tenant*, another firms,
          another users, other users data, other peoples, someone elses, somebody elses,
          a strangers, without logging in, without signing in, without ... password,
          without authenticat*, bypass* ... login, bypass* ... 2fa, bypass* ... two factor,
          publicly accessible, publicly visible, visible to anyone, anyone can see,
          anyone can read, old password still]
        ignoring: [
          memory leak*, leak* memory, not a security, no security, security settings, security tab,
          security page, security code, security key*, social security, other customers ... same,
          other customers ... report*]
        outside_code: true
    priority: critical

  - id: team_locked_out
    when:
      - topic: {not: feature}
        mentions: [
          team ... locked out, teams ... locked out, company ... locked out, office ... locked out,
          staff ... locked out, org ... locked out, organi* ... locked out,
          workforce ... locked out, department ... locked out, crew ... locked out,
          everyone ... locked out, everyones ... locked out, everybody ... locked out,
          all ... locked out, locked out ... team, locked out ... whole, locked out ... entire,
          locked out every*, locked out all, people locked out, locked every* out,
          team ... shut out, company ... shut out, firm ... shut out, firm ... locked out,
          office ... shut out, everyone ... shut out, all ... shut out, nobody can enter,
          locked us all out, locked ... team out, nobody ... can log*, nobody ... can sign in,
          nobody ... can get in, nobody ... can get into, nobody ... can access,
          nobody ... able to log*, nobody ... able to sign in, no one ... can log*,
          no one ... can sign in, no one ... can get in, no one ... can get into,
          no one ... can access, no one ... able to log*, no one ... able to sign in,
          noone ... can log*, noone ... can sign in, noone ... can get in, noone ... can get into,
          noone ... can access, noone ... able to log*, noone ... able to sign in,
          none of ... can log*, none of ... can sign in, none of ... can get in,
          none of ... can get into, none of ... can access, none of ... able to log*,
          none of ... able to sign in, team ... cant log*, team ... cannot log*,
          team ... cant sign in, team ... cannot sign in, team ... cant get in,
          team ... unable to log*, team ... unable to sign in, team ... lost access,
          whole company ... cant log*, whole company ... cannot log*,
          whole company ... cant sign in, whole company ... cannot sign in,
          whole company ... cant get in, whole company ... unable to log*,
          whole company ... unable to sign in, whole company ... lost access,
          whole office ... cant log*, whole office ... cannot log*, whole office ... cant sign in,
          whole office ... cannot sign in, whole office ... cant get in,
          whole office ... unable to log*, whole office ... unable to sign in,
          whole office ... lost access, everyone ... cant log*, everyone ... cannot log*,
          everyone ... cant sign in, everyone ... cannot sign in, everyone ... cant get in,
          everyone ... unable to log*, everyone ... unable to sign in, everyone ... lost access,
          all of us ... cant log*, all of us ... cannot log*, all of us ... cant sign in,
          all of us ... cannot sign in, all of us ... cant get in, all of us ... unable to log*,
          all of us ... unable to sign in, all of us ... lost access, all users ... cant log*,
          all users ... cannot log*, all users ... cant sign in, all users ... cannot sign in,
          all users ... cant get in, all users ... unable to log*, all users ... unable to sign in,
          all users ... lost access, all staff ... cant log*, all staff ... cannot log*,
          all staff ... cant sign in, all staff ... cannot sign in, all staff ... cant get in,
          all staff ... unable to log*, all staff ... unable to sign in, all staff ... lost access]
        ignoring: [
          not locked out, wont be locked out, was locked out, were locked out for,
          nobody ... locked out, no one ... locked out, not ... everyone, one of ... team,
          someone on ... team, member of ... team, a team member]
        outside_code: true
    priority: critical

  - id: double_charge
    when:
      - topic: [billing, bug]
        mentions: [
          charg* ... twice, billed ... twice, debited ... twice, invoiced ... twice,
          paid ... twice, payed ... twice, paying ... twice, payment* ... twice, money ... twice,
          taken ... twice, took ... twice, card ... twice, collected ... twice,
          charged ... two times, billed ... two times, charged ... three times, double charg*,
          double bill*, double payment*, charged double, charged ... double, duplicate charge*,
          duplicate payment*, duplicate debit*, duplicated charge*, second charge, two charges,
          2 charges, two debits, two identical charges, charged 2x]
        ignoring: [
          not charged, not billed, wasnt charged, werent charged, twice a, twice as,
          card ... declined, tried ... twice, failed twice]
      - topic: billing
        mentions: [
          same ... twice, twice for, twice this month, two payments, both ... charged,
          came out twice, gone out twice, went out twice, fee ... twice]
        ignoring: [
          asked twice, written twice, emailed twice]
    priority: high

  - id: threat_to_cancel
    when:
      - mentions: [
          will cancel, shall cancel, ill cancel, well cancel, or i cancel, or we cancel,
          or ... and cancel, going to cancel, gonna cancel, have to cancel, forced to cancel,
          about to cancel, ready to cancel, no choice but to cancel, push* ... to cancel,
          be cancel*, we are cancel*, i am cancel*, were cancelling, were canceling, im cancel*,
          close to cancel*, considering cancel*, consider ... cancel*, thinking of cancel*,
          thinking about cancel*, considering leaving, thinking of leaving, thinking about leaving,
          or im gone, or were gone, or im out, or were out, or we leave, or i leave, or well leave,
          or ill leave, or were leaving, or im leaving, or we walk, to a competitor,
          to your competitor*, business elsewhere, money elsewhere, go elsewhere, look* elsewhere,
          switch* ... another provider, switch* ... another supplier, switch* ... another vendor,
          mov* ... another provider, mov* ... another supplier, mov* ... another vendor,
          change ... another provider, change ... another supplier, change ... another vendor,
          find ... another provider, find ... another supplier, find ... another vendor,
          change supplier, switch provider*, look* at alternatives, evaluating alternatives,
          will not renew, wont renew, wont be renewing, not be renewing, not renewing,
          lose a customer, lose us as, lost a customer, terminate our contract, end our contract]
        ignoring: [
          not going to cancel, not about to cancel, not ... be cancel*, wont be cancel*,
          be cancelled, be canceled, cancel* ... booking*, cancel* ... appointment*,
          cancel* ... meeting*, cancel* ... class*, cancel* ... order*]
    priority: high

  - id: work_blocked
    when:
      - mentions: [
          we are ... blocked, i am ... blocked, were blocked, im blocked,
          were ... completely blocked, completely blocked, totally blocked, blocked on,
          blocked until, blocked till, blocked without, blocked me, blocked us, work ... blocked,
          team ... blocked, project ... blocked, release ... blocked, rollout ... blocked,
          launch ... blocked, migration ... blocked, deal* ... blocked, deploy* ... blocked,
          all ... blocked, blocking our, blocking us, blocking my, blocking me, blocking the,
          blocks our, blocks us, blocker, showstopper, show stopper, cant work, cannot work,
          unable to work, nobody can work, no one can work, cant do ... job*, cannot do ... job*,
          unable to do ... job*, cant do any*, cannot do any*, cant get any work,
          cannot get any work, cant get anything done, cant ship, cannot ship, cant go live,
          cannot go live, cant trade, cannot trade, standstill, ground to a halt,
          dead in the water, work has stopped, holding up our, production is down, prod is down]
        ignoring: [
          work out, work it out, not a blocker, no blocker, not blocking, isnt blocking,
          not blocked, ad blocker, popup blocker, pop up blocker, content blocker, bank blocked,
          blocking the view, not a showstopper]
    priority: high

  - id: bug_default
    when: {topic: bug}
    priority: normal

  - id: billing_default
    when: {topic: billing}
    priority: normal

  - id: feature_default
    when: {topic: feature}
    priority: low

  - id: docs_default
    when: {topic: docs}
    priority: low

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
    - grade: critical
      when: [{lost: true}, {remedy: [refund, cancellation]}]
    - grade: high
      when: [{remedy: named}, {at_risk: true}, {exchanges_at_least: 4}, {slowest: 0.05}]
    - grade: low
      when: {exchanges_at_most: 1, answer: [none, link]}
    - grade: normal
      when: {answered: true}

# A review may rewrite what a revisable case expects. Any other blocks a change that breaks it.
cases:
  - name: a wish is low
    reading: {topic: feature}
    expect: {queue: feature, priority: low, sla_hours: 24}
    revisable: true

  - name: the highest severity wins
    reading: {topic: bug}
    text: The import wiped our boards. Fix it or we will cancel.
    expect: {priority: critical, sla_hours: 1, priority_rule: lost_data}
    revisable: true

  - name: a double charge is high
    reading: {topic: billing}
    text: We were charged twice in May.
    expect: {queue: billing, priority: high, sla_hours: 4}
    revisable: true

  - name: an unsure reading is refused
    reading: {topic: docs}
    confidence: 0.5
    expect: {queue: NEEDS_HUMAN_TRIAGE, priority: null, rule: confidence_floor}
