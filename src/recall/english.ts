import { stemmer } from 'stemmer';

/** "May" and "won" are left out: they are also a month and a victory. */
const STOP_WORDS = new Set(
  `a about above after again against all also am an and any anything are aren't as at be because been before being below
  between both but by can can't cannot could couldn't did didn't do does doesn't doing don't done down during each ever
  few for from further had hadn't has hasn't have haven't having he her here hers herself him himself his how i if in
  into is isn't it its itself just kind kinds many me might more most much must my myself no nor not of off on once only
  or other our ours ourselves out over shall she should shouldn't so some something such than that the their theirs them
  themselves then there these they this those through to too under until up us very was wasn't we were weren't what when
  where whether which while who whom whose why will with won't would wouldn't you your yours yourself`.split(/\s+/),
);

/** Each a base, then the forms that no suffix rule leads back to it. */
const IRREGULAR = `become became, begin began begun, bend bent, bite bitten, blow blew blown, break broke broken,
  bring brought, build built, buy bought, catch caught, choose chose chosen, come came, deal dealt, die died dying,
  dig dug, draw drew drawn, dream dreamt, drink drank drunk, drive drove driven, eat ate eaten, fall fell fallen,
  feed fed, feel felt, fight fought, find found, fly flew flown, forget forgot forgotten, forgive forgave forgiven,
  freeze froze frozen, get got gotten, give gave given, go goes went gone, grow grew grown, hang hung, hear heard,
  hide hid hidden, hold held, keep kept, know knew known, lead led, learn learnt, leave left, lend lent, lose lost,
  make made, mean meant, meet met, overcome overcame, pay paid, rebuild rebuilt, rewrite rewrote rewritten,
  ride rode ridden, ring rang rung, rise risen, run ran, say said, see saw seen, seek sought, sell sold, send sent,
  shake shook shaken, shoot shot, show shown, sing sang sung, sink sank sunk, sit sat, sleep slept, speak spoke spoken,
  spend spent, stand stood, steal stole stolen, stick stuck, strike struck, swim swam swum, take took taken,
  teach taught, tear tore torn, tell told, think thought, throw threw thrown, understand understood, wake woke woken,
  wear wore worn, win won, write wrote written, child children kid kids, foot feet, half halves, index indices,
  knife knives, man men, mouse mice, person people, shelf shelves, tooth teeth, wife wives, wolf wolves, woman women,
  mother mom moms mum, father dad dads, grandmother grandma, grandfather grandpa, favorite favourite fav fave,
  color colour colours, photo photograph photographs, picture pic pics, marry marriage, injure injury injuries`;

const BASE_OF = new Map(
  IRREGULAR.split(',').flatMap((entry) => {
    const [base, ...forms] = entry.trim().split(' ');
    return forms.map((form) => [form, base!] as const);
  }),
);

const CLITIC = /'(?:s|m|d|re|ve|ll)$/;

/** Keeps a stop word apart from a stem of the same letters, as "on" from that of "one". */
const STOP_MARK = '~';

/** The one term for all forms of a word, which is given in lower case. */
export function termOfWord(word: string): string {
  const bare = word.replace(CLITIC, '');
  if (STOP_WORDS.has(bare)) return STOP_MARK + bare;
  return /^[a-z]+$/.test(bare) ? stemmer(BASE_OF.get(bare) ?? bare) : bare;
}

export function isStopTerm(term: string): boolean {
  return term.startsWith(STOP_MARK);
}
