// A chat between two friends, and questions about it. A model wrote both, so the evidence is model-labelled.

/** Each episode is some turns, Nadia's first. A turn that is evidence is followed by the questions that it answers. */
const EPISODES = [
  [
    [
      "I finally went to that grief circle on Tuesday. I'd put it off since Dad died.",
      'When did Nadia go to the grief circle?',
    ],
    ['That took courage. How did it feel?'],
    [
      'Lighter, honestly. A retired nurse there said just what I needed to hear.',
      'How did Nadia feel after the grief circle?',
    ],
    ["I'm glad. I spent my week building a treehouse with the kids.", 'What did Tomas build with his children?'],
  ],
  [
    ['You mentioned a race. Did you do it?'],
    [
      'Ran it on Sunday! Twenty-one kilometres in two hours and four minutes.',
      'How long did Tomas take to run his race?',
    ],
    ['Wow. Was it for a cause?'],
    [
      'For the hospice that looked after my grandma. We raised nine hundred pounds.',
      'What cause did Tomas raise money for?',
    ],
  ],
  [
    ['Big news: we adopted a greyhound!', 'What kind of pet does Nadia have?'],
    ["No way! What's the dog's name?"],
    ['Biscuit. She is six and sleeps all day.', "What is the name of Nadia's dog?"],
    ["Ours would be jealous. Two cats, and I'm allergic to both.", 'What allergies does Tomas have?'],
  ],
  [
    ['Are you reading anything good?'],
    ['The Salt Path, for the second time. It makes me want to walk the coast.', 'What book is Tomas reading?'],
    ['I bought a secondhand cello last month, so I have no time for books.', 'Which instrument did Nadia buy?'],
    ['My mum taught piano for thirty years and I still cannot play a note.', "What did Tomas's mother teach?"],
  ],
  [
    [
      "I handed in my notice at the bank. I'm going to open a bakery.",
      'Where did Nadia work before the bakery?',
      'What business is Nadia opening?',
    ],
    ['Brave! What made you decide?'],
    ["Finding Dad's recipe cards in the attic. I cried, and then I knew.", 'Why did Nadia decide to open a bakery?'],
    ['I was promoted to head of the geography department, so we both have news.', 'When did Tomas get a promotion?'],
  ],
  [
    ['How was the holiday?'],
    [
      'We drove to Slovenia and camped by a lake for ten days.',
      'Where has Tomas gone camping?',
      'Which country did Tomas visit on holiday?',
    ],
    ['What did the children like best?'],
    ['The caves. Ana still talks about the blind salamanders.', "What did Tomas's kids like best on the trip?"],
  ],
  [
    ['I signed the lease on a shop in Mill Street yesterday.', 'When did Nadia sign the lease for her shop?'],
    ['Congratulations! Does it need much work?'],
    ['New wiring and an oven. My brother is painting the walls yellow.', 'Who painted the walls of the shop?'],
    [
      'I broke my wrist falling off a ladder, or I would help.',
      'How did Tomas injure his wrist?',
      'What bone has Tomas broken?',
    ],
  ],
  [
    ['What do you do to relax when school gets heavy?'],
    ['Pottery, on Thursday nights. My bowls are all lopsided.', 'How does Tomas relax?', "What are Tomas's hobbies?"],
    ['I swam in the sea every morning this winter. It clears my head.', 'Where does Nadia swim?'],
    ['Too cold for me. I gave up coffee in January and that is hard enough.', 'What did Tomas give up?'],
  ],
  [
    ['We opened on Saturday and sold out by eleven!', "When did Nadia's bakery open?"],
    ['Amazing! What sold best?'],
    ["Cardamom buns, from one of Dad's cards.", "What is the best seller at Nadia's bakery?"],
    ['My students won the regional map contest, so it is a good week all round.', "What did Tomas's students win?"],
  ],
  [
    ['How did you and Irena meet, anyway?'],
    ['On a night train to Prague. She had my seat and refused to move.', 'Where did Tomas meet Irena?'],
    [
      'I love that. Sam proposed last week, by the way, on the pier.',
      'When did Nadia get engaged?',
      'Who proposed to Nadia?',
    ],
    ["Wonderful! We've been married twelve years this June.", "How long has Tomas's marriage lasted?"],
  ],
  [
    [
      'I started volunteering at the food bank. We donate the unsold loaves.',
      'Where does Nadia volunteer?',
      'What donations does the bakery make?',
    ],
    ["Good for you. I've been writing a children's story about a lost compass.", 'What story has Tomas written?'],
    ['Will you publish it?'],
    ['Three agents have rejected it so far, but I keep sending it out.', 'How many rejections has Tomas had?'],
  ],
  [
    [
      'The cellar flooded and we lost all our flour.',
      'What setback did the bakery face?',
      'What did Nadia lose in the flood?',
    ],
    ['Oh no. Who helped you clean up?'],
    ['Half the street turned up with buckets. I felt so grateful.', 'Who helped Nadia clean up after the flood?'],
    ['We grew far too many tomatoes on the allotment, so I will bring a crate.', 'What does Tomas grow?'],
  ],
];

/** Small talk touches the subjects of the questions, and answers none. */
const SUBJECTS = `the bakery, the shop, the kids, your dog, the race, school, the trip, that book, work, your family,
  the flood, your students, the lease, the holiday, your story, the wedding, the garden, your hobbies`.split(/,\s+/);

const SMALL_TALK = [
  (name) => `Hey ${name}! What did you do at the weekend? It has been a while.`,
  (name, subject) => `Thanks, ${name}. How is it going with ${subject}?`,
  (_, subject) => `Not much to say about ${subject} this week, but I will tell you when there is.`,
  (name) => `That is great, ${name}! When did you get so good at all this?`,
  (_, subject) => `I was thinking about ${subject} on the way home. It does help to have someone to talk to.`,
  (name) => `You have been such a good friend, ${name}. Where would I be without you?`,
  () => 'I know what you mean. The best thing is to take it one day at a time and see how you feel.',
  (_, subject) => `Did you have a long day? Tell me more about ${subject} when you can.`,
  (name) => `Have to go, ${name}. Talk soon, and give my love to everyone!`,
];

const NAMES = ['Nadia', 'Tomas'];

/** The episodes, spread evenly through small talk to make about `size` turns. */
export function conversation(size) {
  const messages = [];
  const questions = [];
  const say = (text) => {
    const side = messages.length % 2;
    messages.push({ role: side === 0 ? 'user' : 'assistant', content: `${NAMES[side]}: ${text}` });
  };
  for (const [nth, episode] of EPISODES.entries()) {
    while (messages.length + episode.length < ((nth + 1) * size) / EPISODES.length || messages.length % 2 === 1) {
      const at = messages.length;
      say(
        SMALL_TALK[(at * 4) % SMALL_TALK.length](NAMES[(at + 1) % 2], SUBJECTS[Math.floor(at / 5) % SUBJECTS.length]),
      );
    }
    for (const [text, ...asked] of episode) {
      say(text);
      questions.push(...asked.map((question) => ({ question, seq: messages.length })));
    }
  }
  return { messages, questions };
}
