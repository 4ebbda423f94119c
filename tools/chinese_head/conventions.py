"""Rewrites a GSD tree of 2016, which is in UD 1, in the conventions of today's treebank."""

_RENAMED = {
    "dobj": "obj",
    "case:suff": "compound",
    "case:pref": "case",
    "case:dec": "case",
    "case:aspect": "aux",
    "auxpass": "aux:pass",
    "nsubjpass": "nsubj:pass",
    "csubjpass": "csubj",
    "neg": "advmod",
    "foreign": "flat:foreign",
}
_NOMINAL = ("NOUN", "PROPN", "PRON", "PART", "NUM", "X")
_PREDICATE = ("VERB", "ADJ")
_OF_A_CLAUSE = ("nsubj", "nsubj:pass", "csubj", "cop")
_PAIRED = "()（）“”‘’「」『』《》〈〉【】[]\"'"


def modernize(nodes):
    for node in nodes:
        node.relation = _RENAMED.get(node.relation, node.relation)
    for node in nodes:
        node.relation = _relation(nodes, node)
    _causatives(nodes)
    _conjunctions(nodes)
    _personal_names(nodes)
    _appositions(nodes)
    _clauses_side_by_side(nodes)
    classifiers(nodes)
    punctuation(nodes)


def _children(nodes, parent, *relations):
    return [
        node
        for node in nodes
        if node.head == parent.place
        and node is not parent
        and (not relations or node.relation in relations)
    ]


def _relation(nodes, node):
    head = nodes[node.head]
    is_clause = head.pos in _PREDICATE or bool(_children(nodes, head, *_OF_A_CLAUSE))
    match node.relation, node.pos:
        case "acl:relcl", _ if node.tag == "DEC":
            return "mark:rel"
        case "mark", _ if node.tag == "DEV":
            return "compound:ext" if node.text == "得" else "mark:adv"
        case "acl", "ADP":
            return "case"
        case "acl", _ if is_clause and node.place < head.place:
            return "advcl"
        case "det", "NOUN" | "PROPN" | "PART" | "NUM" | "X":
            return "nmod"
        case "nmod", _ if head.pos in _PREDICATE:
            return "obl"
        case "advmod", pos if pos in _NOMINAL:
            return "obl" if head.pos in _PREDICATE else "nmod"
        case "advmod", "VERB":
            return "advcl"
    return node.relation


def _swap(child, parent, relation):
    """Put a word in its head's place, and the head under it."""
    child.head = child.place if parent.head == parent.place else parent.head
    child.relation = parent.relation
    parent.head = child.place
    parent.relation = relation


def _causatives(nodes):
    """把 marks the noun after it."""
    for marker in (node for node in nodes if node.relation == "aux:caus"):
        verb = nodes[marker.head]
        marker.relation = "case"
        for noun in _children(nodes, verb, "obj", "obl", "nsubj"):
            if marker.place < noun.place < verb.place:
                marker.head = noun.place
                noun.relation = "obl:patient"
                break


def _conjunctions(nodes):
    """和 hangs on the item after it."""
    for node in (node for node in nodes if node.relation == "cc"):
        items = _children(nodes, nodes[node.head], "conj")
        node.head = next((item.place for item in items if item.place > node.place), node.head)


def _personal_names(nodes):
    """A name's first word is its head."""
    names = []
    for node in nodes:
        if node.entity == "B-PER":
            names.append([])
        if node.entity.endswith("PER") and node.pos == "PROPN" and names:
            names[-1].append(node)
    for name in (name for name in names if len(name) > 1):
        first, *others = name
        places = [node.place for node in name]
        if all(node.head in places for node in name[:-1]) and name[-1].head not in places[:-1]:
            _swap(first, name[-1], "flat:name")
            for node in nodes:
                if node.head in places[1:]:
                    node.head = first.place
            for node in others:
                node.relation = "flat:name"


def _appositions(nodes):
    """Of a title and a name, the first is the head."""
    for node in nodes:
        if node.relation == "appos" and node.place < node.head:
            parent = nodes[node.head]
            earlier = [child for child in _children(nodes, parent) if child.place < node.place]
            _swap(node, parent, "appos")
            for child in earlier:
                child.head = node.place


def _clauses_side_by_side(nodes):
    """The first clause is the head of the others, where it used to be the last."""
    for parent in nodes:
        clauses = _children(nodes, parent, "dep")
        for clause in clauses:
            clause.relation = "parataxis"
        if clauses and (first := clauses[0]).place < parent.place:
            for child in _children(nodes, parent):
                if child is not first and (child in clauses or child.place < first.place):
                    child.head = first.place
            _swap(first, parent, "parataxis")


def classifiers(nodes):
    """In 三本书 the number hangs on the noun, and the classifier on the number."""
    for node in (node for node in nodes if node.tag == "NNB" and node.relation == "nmod"):
        if node.head < node.place or _children(nodes, node, "case", "conj"):
            continue
        if numbers := _children(nodes, node, "nummod"):
            for child in _children(nodes, node):
                child.head = node.head
            node.head = numbers[-1].place
            node.relation = "clf"
        elif _children(nodes, node, "det"):
            node.relation = "clf"


def punctuation(nodes):
    """A mark hangs on the phrase that it sets off, and the last one on the root."""
    words = [node for node in nodes if node.relation != "punct"]

    def widest_phrase(node, is_behind):
        while node.head != node.place and is_behind(node.head):
            node = nodes[node.head]
        return node

    for mark in (node for node in nodes if node.relation == "punct"):
        before = [word for word in words if word.place < mark.place]
        after = words[len(before) :]
        if mark.text in _PAIRED:
            if nodes[mark.head].relation == "flat:name":
                mark.head = nodes[mark.head].head
        elif not (before and after):
            mark.head = next(node.place for node in nodes if node.head == node.place)
        else:
            left = widest_phrase(before[-1], mark.place.__gt__)
            right = widest_phrase(after[0], mark.place.__lt__)
            mark.head = left.place if left.head > mark.place else right.place
