"""The everyday words of the languages other than English, which are compared by their stems.

A verb is listed again in a form whose stem differs. A listed form is a sign of its language, so it
should be no English word: "Tage" and "tableaux" stand for "Tag" and "tableau".
"""

from collections.abc import Sequence
from functools import cache

from gemmamem.language.stemming import RUSSIAN, TOLD_APART, is_cyrillic, is_stop_word, stem
from gemmamem.language.words import folded

_WORDS = {
    "de": """
ändern ändere Änderung alte anlegen lege Antwort anzeigen Aufruf aufrufen aufräumen Ausdruck
ausführen Ausgabe bauen Befehl beheben behebe Beispiel bekommen bekommt benutzen Benutzer besser
Bibliothek bitte bleiben bleibt brauchen braucht danke Datei Daten eigen einfach Eingabe entfernen
ergänzen Ergebnis erklären erst erstellen falsch fehlen fehlt Fehler Feld finden Frage fügen
Funktion funktionieren ganz gar geben gib gibt gehen geht genau gerade gleich groß gute heute hinzu
hinzufügen immer Klasse klein kommen kommt Kommentar kurz lange langsam lassen lässt laufen läuft
leer lesen lies letzte liegen liegt Liste löschen lokal mach macht mag mal mehr Methode möchte Modul
nächste nehmen nimm neu nie nutzen Nutzer Objekt Ordner passieren Projekt prüfen richtig sagen
schauen Schleife schnell schon schreiben Schritt sehen sieht Seite setzen Skript sortieren Spalte
speichern starten stehen Stelle Tabelle Tage testen Typ umbenennen versuchen verwenden Wert
wiederholen Zeile Zeit zeigen zurück zwei drei
""",
    "fr": """
afficher ajouter ancien appel appeler arriver besoin boucle bouton champ changement changer chemin
classe colonne commentaire corriger créer déjà dernier devoir doivent données dossier écrire écris
enlever erreur essai essayer exemple expliquer faux fichier fonction fonctionner garder grand
importe jamais jour lancer lent ligne lire liste marcher mémoire merci méthode mettre mets mieux
modifie montrer mot nom nouvelle objet paramètre passer petit peux pouvoir pourrais préférer premier
prendre prend problème projet rapide regarder remplacer renommer renvoyer réponse requête résultat
retourner rien serveur simplifier supprimer tableaux temps tester toujours trier trouver utilisateur
utiliser valeur vérifier veux vide vieux voir voudrais trois
""",
    "es": """
abrir actualizar agregar añadir archivo arreglar ayuda borrar botón bucle buscar cambiar cambio
campo carpeta clase código columna comentario comprobar corregir corrige crear datos dejar devolver
devuelve día dime ejecutar eliminar enviar errores escribir estado explicar fallar favor fichero
función funcionar gracias guardar importar leer lento línea lista llamar mal mantener memoria método
mirar módulo mostrar muestra necesitar nombre objeto ordenar página parámetro pasar pequeño pon
prefiero probar problema proyecto prueba puedes quedar quiero quitar rápido renombrar respuesta
resultado revisar servidor tabla tiempo tipo trabajo usando usuario utilizar vacío valor versión
viejo
""",
    "pt": """
abrir achar adicionar ainda ajuda antigo apagar arquivo arrumar atualizar botão caminho campo chamar
chegar classe código colocar coluna comentário conseguir consegue corrigir criar dados deixar deu
dia enviar erro escrever estado executar exemplo explicar faça falhar favor ficar ficheiro função
funcionar gente guardar hoje hora importar lento ler linha lista melhor memória método módulo
mostrar mudança mudar nada nome novas nunca objeto obrigado olhar ordenar página parâmetro passar
pastas pequeno precisar prefiro problema projeto quero rápido remover renomear resposta resultado
retornar rodar salvar sempre servidor tabela tempo testar teste tipo tirar trabalho usando usuário
valeu valor vazio verificar versão voltar
""",
    RUSSIAN: """
большой быстро вернуть версия взять вместо вывести выдавать выдаёт вызов вызывать выполнить давай
данные делать добавить добавлять запрос запускать запустить значение изменение изменить имя имени
исправить использовать класс кнопка код комментарий короткий лежать массив медленно менять метод
модуль можешь найти написать напиши новый нужен нужный обновить обновлять объект объяснить ответ
ошибка память папка параметр переименовать переменная писать показать покажи поле получать получить
пользователь поменять поправить попробовать последний посмотреть предпочитаю пример проблема
проверить проверять проект происходит пустой работать результат сделать сервер скрипт создать создай
список старый страница строка таблица тест тип убрать убери удалить удалять файл функция хочу
хранить цикл
""",
}


def everyday_among(said: Sequence[str], language: str) -> set[str]:
    """Return the everyday ones of a text's words. If its `language` is in doubt, they tell it."""
    spoken = [language]
    if language not in TOLD_APART:
        spoken = [name for name in TOLD_APART if any(_hints_at(word, name) for word in said)]
    return {
        word
        for word in said
        for name in ([RUSSIAN] if is_cyrillic(word) else spoken)
        if stem(word, name) in _stems(name)
    }


def _hints_at(word: str, language: str) -> bool:
    return word in _listed(language) or is_stop_word(word, language)


@cache
def _listed(language: str) -> frozenset[str]:
    return frozenset(folded(_WORDS[language]).split())


@cache
def _stems(language: str) -> frozenset[str]:
    return frozenset(stem(word, language) for word in _listed(language))
