// What the parts of speech, the relations and the kinds of entity stand for, in English and
// Chinese.

const table = (entries) =>
  Object.fromEntries(
    entries
      .trim()
      .split(/\s*[;\n]\s*/)
      .map((entry) => entry.split("|"))
      .map(([key, ...said]) => [key, said]),
  );

export const PARTS_OF_SPEECH = table(`
  ADJ|adjective|形容词; ADP|preposition|介词; ADV|adverb|副词; AUX|auxiliary verb|助动词; CCONJ|joining word|并列连词
  DET|determiner|限定词; INTJ|exclamation|叹词; NOUN|noun|名词; NUM|number|数词; PART|particle or affix|助词或词缀; PRON|pronoun|代词
  PROPN|name|专有名词; PUNCT|punctuation|标点; SCONJ|linking word|关联词; SYM|symbol|符号; VERB|verb|动词; X|foreign word or other|外文或其他; SPACE|space|空白`);

export const RELATIONS = table(`
  root|the main word|句子的核心; nsubj|subject|主语; nsubjpass|subject of a passive|被动主语; csubj|clause as subject|主语从句
  dobj|object|宾语; obj|object|宾语; iobj|indirect object|间接宾语; dative|indirect object|间接宾语; pobj|object of a preposition|介词宾语
  attr|what the subject is|表语; acomp|what the subject is like|形容词补语; ccomp|clause as object|宾语从句; xcomp|clause with no subject|无主语的补足语
  pcomp|clause after a preposition|介词后的从句; oprd|what the object becomes|宾语补足语; amod|adjective of a noun|形容词修饰语; advmod|adverb|状语
  npadvmod|noun as an adverb|名词性状语; nmod|noun that modifies|名词修饰语; nummod|number|数量修饰语; quantmod|modifier of a number|数量的修饰语
  compound|part of a compound|复合词的一部分; det|determiner|限定词; predet|before a determiner|前置限定词; poss|owner|所有者; prep|preposition|介词
  case|case marker|格标记; mark|marker|标记词; aux|auxiliary|助动词; auxpass|auxiliary of a passive|被动助词; cop|linking verb|系动词
  cc|joining word|并列连词; conj|joined item|并列成分; preconj|first joining word|前置连词; neg|negation|否定; appos|the same, renamed|同位语
  acl|clause of a noun|名词的修饰从句; relcl|relative clause|关系从句; advcl|adverbial clause|状语从句; prt|particle of a verb|动词小品词
  agent|doer in a passive|被动句的施事; expl|empty subject|形式主语; intj|exclamation|叹词; discourse|discourse word|语气词; parataxis|side by side|并置
  obl|noun with a preposition|介词短语; clf|classifier|量词; dislocated|topic|话题; vocative|address|呼语
  flat|part of a name|名称的一部分; punct|punctuation|标点; meta|aside|插入成分; dep|unclassified|未归类`);

export const PHRASES = table("NP|noun phrase|名词短语; VP|verb phrase|动词短语");

export const ENTITIES = table(`
  PERSON|person|人物; NORP|nationality or group|民族或团体; FAC|building or road|设施; ORG|organization|机构; GPE|country, city or region|国家或城市
  LOC|other place|其他地点; PRODUCT|product|产品; EVENT|event|事件; WORK_OF_ART|title of a work|作品; LAW|law|法律; LANGUAGE|language|语言
  DATE|date|日期; TIME|time of day|时刻; PERCENT|percentage|百分比; MONEY|money|金额; QUANTITY|measurement|数量; ORDINAL|first, second|序数; CARDINAL|number|数字`);
